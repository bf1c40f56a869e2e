/* The window network, a batch of texts at a time. A batch's distinct words are projected once, so
 * both passes are products of dense matrices, and a token costs a few additions. */
#ifndef FS_WINDOW_H
#define FS_WINDOW_H

#include "arena.h"
#include "losses.h"
#include "products.h"
#include "random.h"

enum { WORDS_AT_ONCE = 100 };                 /* gathered for one product */
static const float NEGLIGIBLE_ERROR = 1e-12f; /* smaller ones would make slow denormals */

typedef struct {
    const fs_window *data;
    int width;    /* of a word's projection */
    int n_pooled; /* the maxima, the means, and the bias's input, padded */
    int n_distinct;
    int32_t *place_of; /* [1 + n_words]: a word's place among the distinct ones + 1, or 0 */
    int32_t *distinct;
    int32_t *places; /* of each token's word, text after text */
    float *projected;
    float *projected_steps;
    float *zeros;
    float *sink;
    float *gathered;
    float **rows;
    float **weight_rows;
    float *pooled;
    float *pooled_steps;
    float *errors;
    int32_t *winners; /* [texts][n_units]: the token at which a unit was largest */
    float **text_rows;
    float **class_rows;
} window_batch;

static window_batch take_window_batch(arena *from, const fs_window *data) {
    window_batch b = {.data = data, .width = 3 * data->n_units};
    int64_t max_distinct = data->max_tokens <= data->n_words ? data->max_tokens : data->n_words + 1;
    size_t n_texts = (size_t)data->batch_size;
    b.n_pooled = 2 * data->n_units + FS_ROW_ALIGNMENT;
    TAKE(from, b.place_of, 1 + data->n_words);
    TAKE(from, b.zeros, b.width);
    TAKE(from, b.sink, b.width);
    TAKE(from, b.gathered, WORDS_AT_ONCE * (data->dim + 1));
    TAKE(from, b.rows, WORDS_AT_ONCE);
    TAKE(from, b.weight_rows, data->dim + 1);
    TAKE(from, b.pooled, n_texts * b.n_pooled);
    TAKE(from, b.pooled_steps, n_texts * b.n_pooled);
    TAKE(from, b.errors, (n_texts + DOT_ROWS) * pitch_for(data->n_classes));
    TAKE(from, b.winners, n_texts * data->n_units);
    TAKE(from, b.text_rows, n_texts);
    TAKE(from, b.class_rows, data->n_classes);
    TAKE(from, b.distinct, max_distinct);
    TAKE(from, b.places, data->max_tokens);
    TAKE(from, b.projected, max_distinct * b.width);
    TAKE(from, b.projected_steps, max_distinct * b.width);
    return b;
}

static size_t window_workspace(const fs_window *data) {
    arena measure = {NULL, 0};
    take_window_batch(&measure, data);
    return measure.used;
}

INLINE float **point_at_rows(float **rows, float *first, int n_rows, int length) {
    for (int i = 0; i < n_rows; i++) rows[i] = first + (ptrdiff_t)i * length;
    return rows;
}

INLINE bool is_dropped(uint64_t key, int64_t index, float rate) {
    return (float)(random_at(key, (uint64_t)index) >> 40) < rate * 0x1p24f;
}

/* A dropped word counts as an unknown one. */
static void find_distinct_words(window_batch *b, const int64_t *texts, int n_texts, uint64_t key) {
    const fs_window *data = b->data;
    int64_t n_tokens = 0;
    for (int t = 0; t < n_texts; t++)
        for (int64_t at = data->words.offsets[texts[t]]; at < data->words.offsets[texts[t] + 1];
             at++) {
            int32_t word = is_dropped(key, n_tokens, data->word_dropout) ? -1 : data->words.ids[at];
            if (!b->place_of[word + 1]) {
                b->distinct[b->n_distinct++] = word;
                b->place_of[word + 1] = b->n_distinct;
            }
            b->places[n_tokens++] = b->place_of[word + 1] - 1;
        }
    for (int i = 0; i < b->n_distinct; i++) b->place_of[b->distinct[i] + 1] = 0;
}

/* Copies the vectors of the distinct words from `first` on, each with a 1. Returns how many. */
static int gather_words(const window_batch *b, int first) {
    int n = min_int(WORDS_AT_ONCE, b->n_distinct - first);
    int dim = b->data->dim;
    for (int i = 0; i < n; i++) {
        float *row = b->gathered + i * (dim + 1);
        int32_t word = b->distinct[first + i];
        if (word < 0)
            memset(row, 0, dim * sizeof(float));
        else
            memcpy(row, b->data->embeddings + (ptrdiff_t)word * dim, dim * sizeof(float));
        row[dim] = 1;
    }
    return n;
}

static void project_words(const window_batch *b, float *S) {
    int n_inputs = b->data->dim + 1;
    point_at_rows(b->weight_rows, S, n_inputs, b->width);
    for (int first = 0; first < b->n_distinct; first += WORDS_AT_ONCE) {
        int n = gather_words(b, first);
        float *out = b->projected + (ptrdiff_t)first * b->width;
        memset(out, 0, (size_t)n * b->width * sizeof(float));
        add_product(point_at_rows(b->rows, out, n, b->width), n,
                    (factors){b->gathered, n_inputs, 1}, b->weight_rows, n_inputs, b->width,
                    &(prefetcher){0});
    }
}

static void project_steps_back(const window_batch *b, float *dS) {
    int n_inputs = b->data->dim + 1;
    point_at_rows(b->weight_rows, dS, n_inputs, b->width);
    for (int first = 0; first < b->n_distinct; first += WORDS_AT_ONCE) {
        int n = gather_words(b, first);
        point_at_rows(b->rows, b->projected_steps + (ptrdiff_t)first * b->width, n, b->width);
        add_product(b->weight_rows, n_inputs, (factors){b->gathered, 1, n_inputs}, b->rows, n,
                    b->width, &(prefetcher){0});
    }
}

/* One text of the batch. */
typedef struct {
    const int32_t *places;
    int64_t n_tokens;
    float *pooled;
    float *pooled_steps;
    int32_t *winners;
} window_text;

/* The third of a row of `table` that the window at token `i` reads at an offset, or else `edge`. */
INLINE float *window_part(const window_batch *b, float *table, window_text text, int64_t i,
                          int offset, float *edge) {
    if (i + offset < 0 || i + offset >= text.n_tokens) return edge;
    return table + (ptrdiff_t)text.places[i + offset] * b->width + (offset + 1) * b->data->n_units;
}

INLINE vec window_input(const window_batch *b, window_text text, int64_t i, int unit) {
    return load(window_part(b, b->projected, text, i, -1, b->zeros) + unit) +
           load(window_part(b, b->projected, text, i, 0, b->zeros) + unit) +
           load(window_part(b, b->projected, text, i, 1, b->zeros) + unit);
}

static void pool_text(const window_batch *b, window_text text) {
    int n_units = b->data->n_units;
    for (int j = 0; j < n_units; j += LANES) {
        vec largest = {0};
        vec sum = {0};
        ivec winner = {0};
        for (int64_t i = 0; i < text.n_tokens; i++) {
            vec input = window_input(b, text, i, j);
            ivec wins = input > largest;
            largest = choose(wins, input, largest);
            winner = (wins & (int32_t)i) | (~wins & winner);
            sum += choose(input > 0.0f, input, (vec){0});
        }
        store(text.pooled + j, largest);
        store(text.pooled + n_units + j, sum / max_float((float)text.n_tokens, 1));
        memcpy(text.winners + j, &winner, sizeof winner);
    }
    text.pooled[2 * n_units] = 1;
}

static void unpool_text(const window_batch *b, window_text text) {
    int n_units = b->data->n_units;
    for (int j = 0; j < n_units; j += LANES) {
        vec max_step = load(text.pooled_steps + j);
        vec mean_step = load(text.pooled_steps + n_units + j) / max_float((float)text.n_tokens, 1);
        ivec winner;
        memcpy(&winner, text.winners + j, sizeof winner);
        for (int64_t i = 0; i < text.n_tokens; i++) {
            vec step = mean_step + choose(winner == (int32_t)i, max_step, (vec){0});
            step = choose(window_input(b, text, i, j) > 0.0f, step, (vec){0});
            for (int offset = -1; offset <= 1; offset++) {
                float *out = window_part(b, b->projected_steps, text, i, offset, b->sink) + j;
                store(out, load(out) + step);
            }
        }
    }
}

static void for_each_text(const window_batch *b, const int64_t *texts, int n_texts,
                          void (*visit)(const window_batch *, window_text)) {
    const int64_t *offsets = b->data->words.offsets;
    const int32_t *places = b->places;
    for (int t = 0; t < n_texts; t++) {
        int64_t n_tokens = offsets[texts[t] + 1] - offsets[texts[t]];
        visit(b,
              (window_text){places, n_tokens, b->pooled + t * b->n_pooled,
                            b->pooled_steps + t * b->n_pooled, b->winners + t * b->data->n_units});
        places += n_tokens;
    }
}

/* The same key drops the same units, going forward and coming back. */
static void drop_units(const window_batch *b, float *pooled, int n_texts, uint64_t key) {
    int n = 2 * b->data->n_units;
    float rate = b->data->unit_dropout;
    float boost = 1 / (1 - rate);
    for (int t = 0; t < n_texts; t++)
        for (int j = 0; j < n; j++)
            pooled[t * b->n_pooled + j] *= (float)!is_dropped(key, t * n + j, rate) * boost;
}

/* From the pooled units to the loss and back. Returns the summed weighted loss. */
static double step_classes(const window_batch *b, const int64_t *texts, int n_texts, float *Y,
                           float *dY) {
    const fs_window *data = b->data;
    int n_classes = data->n_classes;
    int pitch = pitch_for(n_classes);
    double loss = 0;
    point_at_rows(b->text_rows, b->pooled, n_texts, b->n_pooled);
    point_at_rows(b->class_rows, Y, n_classes, b->n_pooled);
    dot_products(b->text_rows, n_texts, b->class_rows, n_classes, b->n_pooled, b->errors,
                 &(prefetcher){0});
    for (int t = 0; t < n_texts; t++) {
        float *errors = b->errors + (ptrdiff_t)t * pitch;
        float weight = data->weights[texts[t]];
        loss += weight * fs_errors(errors, n_classes, data->targets, texts[t]);
        for (int k = 0; k < n_classes; k++)
            errors[k] =
                fabsf(errors[k]) < NEGLIGIBLE_ERROR ? 0 : errors[k] * weight / (float)n_texts;
    }
    point_at_rows(b->class_rows, dY, n_classes, b->n_pooled);
    add_product(b->class_rows, n_classes, (factors){b->errors, 1, pitch}, b->text_rows, n_texts,
                b->n_pooled, &(prefetcher){0});
    memset(b->pooled_steps, 0, (size_t)n_texts * b->n_pooled * sizeof(float));
    point_at_rows(b->text_rows, b->pooled_steps, n_texts, b->n_pooled);
    point_at_rows(b->class_rows, Y, n_classes, b->n_pooled);
    add_product(b->text_rows, n_texts, (factors){b->errors, pitch, 1}, b->class_rows, n_classes,
                b->n_pooled, &(prefetcher){0});
    return loss;
}

static double window_gradient(const fs_window *data, void *workspace, float *weights,
                              const int64_t *texts, int n_texts, uint64_t key, float *gradient) {
    window_batch b = take_window_batch(&(arena){workspace, 0}, data);
    ptrdiff_t Y = (ptrdiff_t)(data->dim + 1) * b.width;
    find_distinct_words(&b, texts, n_texts, random_at(key, 0));
    project_words(&b, weights);
    for_each_text(&b, texts, n_texts, pool_text);
    drop_units(&b, b.pooled, n_texts, random_at(key, 1));
    double loss = step_classes(&b, texts, n_texts, weights + Y, gradient + Y);
    drop_units(&b, b.pooled_steps, n_texts, random_at(key, 1));
    memset(b.projected_steps, 0, (size_t)b.n_distinct * b.width * sizeof(float));
    for_each_text(&b, texts, n_texts, unpool_text);
    project_steps_back(&b, gradient);
    return loss;
}

#endif
