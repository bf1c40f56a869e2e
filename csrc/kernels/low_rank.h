/* A softmax over many classes whose weights have a low rank: each feature has a short row, and each
 * class another. It learns from one text at a time, of which it sees a random share of the words.
 *
 * A feature's row ends in two more numbers: the sum of its squared gradients, by which AdaGrad
 * shortens its steps, and its part of a text's squared length. */
#ifndef FS_LOW_RANK_H
#define FS_LOW_RANK_H

#include <math.h>

#include "random.h"
#include "vector.h"

enum { STRIP_VECTORS = FS_LOW_RANK_STRIP / LANES, ROWS_AHEAD = 12 };
enum { NGRAMS_A_WORD = 24 }; /* of a run of unknown words, which are kept or dropped together */

/* The rows of one sort that a step reads. */
typedef struct {
    float **rows;
    int64_t n;
} row_list;

typedef struct {
    uint64_t key;
    uint64_t n_drawn;
    float share;
} coin;

INLINE bool keeps_next(coin *toss) {
    return (float)(random_at(toss->key, toss->n_drawn++) >> 40) < toss->share * 0x1p24f;
}

INLINE row_list kept_terms(const fs_low_rank *model, int64_t place, coin *toss, float **room) {
    row_list terms = {room, 0};
    for (int64_t i = model->terms.offsets[place]; i < model->terms.offsets[place + 1]; i++) {
        terms.rows[terms.n] = model->term_rows + (ptrdiff_t)model->terms.ids[i] * model->width;
        terms.n += keeps_next(toss);
    }
    return terms;
}

INLINE void keep_words(const fs_low_rank *model, int64_t place, coin *toss, row_list *words,
                       row_list *ngrams) {
    fs_lists groups = model->ngram_groups, spellings = model->group_ngrams;
    ptrdiff_t width = model->width;
    float *ngram_rows = model->group_rows + model->n_words * width;
    int n_left = 0;
    bool is_kept = false;
    for (int64_t i = groups.offsets[place]; i < groups.offsets[place + 1]; i++) {
        int32_t group = groups.ids[i];
        bool is_word = group < model->n_words;
        if (is_word || !n_left) is_kept = keeps_next(toss);
        n_left = is_word ? 0 : (n_left ? n_left : NGRAMS_A_WORD) - 1;
        if (!is_kept) continue;
        row_list *list = is_word ? words : ngrams;
        list->rows[list->n++] = model->group_rows + group * width;
        if (!is_word) continue;
        for (int64_t j = spellings.offsets[group]; j < spellings.offsets[group + 1]; j++)
            ngrams->rows[ngrams->n++] = ngram_rows + spellings.ids[j] * width;
    }
}

INLINE void prefetch_strips(row_list list, int64_t first, int64_t last, int column) {
    for (int64_t i = first; i < last && i < list.n; i++)
        for (int j = 0; j < FS_LOW_RANK_STRIP; j += FS_ROW_ALIGNMENT)
            __builtin_prefetch(list.rows[i] + column + j);
}

INLINE void add_rows(row_list list, int width, float *total) {
    for (int column = 0; column < width; column += FS_LOW_RANK_STRIP) {
        vec sums[STRIP_VECTORS];
        UNROLL
        for (int v = 0; v < STRIP_VECTORS; v++) sums[v] = load(total + column + v * LANES);
        prefetch_strips(list, 0, ROWS_AHEAD, column);
        for (int64_t i = 0; i < list.n; i++) {
            prefetch_strips(list, i + ROWS_AHEAD, i + ROWS_AHEAD + 1, column);
            UNROLL
            for (int v = 0; v < STRIP_VECTORS; v++)
                sums[v] += load(list.rows[i] + column + v * LANES);
        }
        UNROLL
        for (int v = 0; v < STRIP_VECTORS; v++) store(total + column + v * LANES, sums[v]);
    }
}

/* Adds a block's sum to `pooled`, as large as that of the whole text would be. Returns its scale.
 */
INLINE float add_unit_length(const float *total, int width, float share, float *pooled) {
    float scale = total[width - 1] > 0 ? 1 / sqrtf(total[width - 1] * share) : 0;
    for (int j = 0; j < width - 2; j++) pooled[j] += scale * total[j];
    return scale;
}

INLINE void score_classes(const fs_low_rank *model, const float *pooled, float *logits) {
    for (int k = 0; k < model->n_classes; k += LANES) {
        const float *rows = model->class_rows + (ptrdiff_t)k * model->width;
        vec sums[LANES] = {{0}};
        for (int j = 0; j < model->width; j += LANES) UNROLL
        for (int i = 0; i < LANES; i++)
            sums[i] += load(pooled + j) * load(rows + i * model->width + j);
        sum_each(sums, LANES);
        store(logits + k, sums[0]);
    }
}

/* Turns the logits into the gradient of the cross-entropy, with the margin against the truth. */
INLINE void margin_errors(const fs_low_rank *model, int64_t text, float *logits) {
    fs_targets truth = model->targets;
    int n = round_up(model->n_classes, LANES);
    for (int64_t i = truth.offsets[text]; i < truth.offsets[text + 1]; i++)
        logits[truth.columns[i]] -= model->margin * truth.values[i];
    for (int k = model->n_classes; k < n; k++) logits[k] = -1e30f;
    vec tops = load(logits);
    for (int k = LANES; k < n; k += LANES)
        tops = choose(load(logits + k) > tops, load(logits + k), tops);
    float top = tops[0];
    for (int i = 1; i < LANES; i++) top = max_float(top, tops[i]);
    vec totals = {0};
    for (int k = 0; k < n; k += LANES) {
        store(logits + k, exp_of_minus_abs(load(logits + k) - top));
        totals += load(logits + k);
    }
    float weight = model->text_weights[text], factor = weight / sum_of(totals);
    for (int k = 0; k < n; k += LANES) store(logits + k, factor * load(logits + k));
    for (int64_t i = truth.offsets[text]; i < truth.offsets[text + 1]; i++)
        logits[truth.columns[i]] -= weight * truth.values[i];
}

/* Moves the classes that are in doubt, and adds up the gradient of `pooled`. Returns its square. */
INLINE float step_class_rows(const fs_low_rank *model, const float *errors, const float *pooled,
                             float rate, float *gradient) {
    float least_error = 0.01f / (float)model->n_classes;
    for (int k = 0; k < model->n_classes; k++) {
        float error = errors[k], *row = model->class_rows + (ptrdiff_t)k * model->width;
        if (fabsf(error) < least_error) continue;
        for (int j = 0; j < model->width; j += LANES) {
            store(gradient + j, load(gradient + j) + error * load(row + j));
            store(row + j, load(row + j) - rate * error * load(pooled + j));
        }
    }
    vec squares = {0};
    for (int j = 0; j < model->width; j += LANES)
        squares += load(gradient + j) * load(gradient + j);
    return sum_of(squares);
}

/* `square` is that of the gradient. A feature of a larger `value` learns that much faster. */
INLINE void step_rows(const fs_low_rank *model, row_list list, const float *gradient, float square,
                      float scale, float value, float rate) {
    int width = model->width;
    float added = square * (scale * value) * (scale * value);
    for (int64_t i = 0; i < list.n; i++) {
        float *row = list.rows[i];
        float squares = row[width - 2] + added;
        float step = rate * scale * value * value / sqrtf(model->damping + squares);
        for (int column = 0; column < width; column += FS_LOW_RANK_STRIP) UNROLL
        for (int j = 0; j < FS_LOW_RANK_STRIP; j += LANES)
            store(row + column + j, load(row + column + j) - step * load(gradient + column + j));
        row[width - 2] = squares;
    }
}

static void low_rank_steps(const fs_low_rank *given, const int64_t *texts, int64_t n_texts,
                           const float *rates, uint64_t key) {
    const fs_low_rank copy = *given, *model = &copy;
    int width = model->width;
    float *of_terms = model->floats, *of_groups = of_terms + width, *pooled = of_groups + width;
    float *gradient = pooled + width, *logits = gradient + width;
    for (int64_t place = 0; place < n_texts; place++) {
        const int64_t *ends = model->ngram_groups.offsets + place;
        for (int64_t i = ends[1]; place + 1 < n_texts && i < ends[2]; i++)
            if (model->ngram_groups.ids[i] < model->n_words)
                __builtin_prefetch(model->group_ngrams.ids +
                                   model->group_ngrams.offsets[model->ngram_groups.ids[i]]);
        coin toss = {random_at(key, texts[place]), 0, model->kept_shares[texts[place]]};
        row_list terms = kept_terms(model, place, &toss, model->pointers);
        row_list words = {terms.rows + terms.n, 0}, ngrams = {words.rows + (ends[1] - ends[0]), 0};
        keep_words(model, place, &toss, &words, &ngrams);

        memset(model->floats, 0, 4 * width * sizeof(float));
        prefetch_strips(words, 0, ROWS_AHEAD, 0);
        prefetch_strips(ngrams, 0, ROWS_AHEAD, 0);
        add_rows(terms, width, of_terms);
        add_rows(words, width, of_groups);
        add_rows(ngrams, width, of_groups);
        float term_scale = add_unit_length(of_terms, width, toss.share, pooled);
        float group_scale = add_unit_length(of_groups, width, toss.share, pooled);

        score_classes(model, pooled, logits);
        margin_errors(model, texts[place], logits);
        float rate = rates[place];
        float square = step_class_rows(model, logits, pooled, rate * model->class_rate, gradient);
        if (square == 0) continue;
        step_rows(model, terms, gradient, square, term_scale, model->term_value, rate);
        step_rows(model, words, gradient, square, group_scale, model->word_value, rate);
        step_rows(model, ngrams, gradient, square, group_scale, 1, rate);
    }
}

#endif
