/* Linear support vector machines with the squared hinge loss, by coordinate descent on the dual
 * (Hsieh et al., 2008). A text's features are read once for a whole group of machines.
 *
 * A text may be positive by a share t. Its loss is then t times that of a positive text, plus 1 - t
 * times that of a negative one.
 *
 * A feature's value is the root of its gain, times its block's scale in the text. A row holds each
 * weight times that root, so that a score is a plain sum of rows.
 *
 * A text's features are listed by its `place` in a call, since the rest may be on disk. */
#ifndef FS_SVM_H
#define FS_SVM_H

#include <math.h>

#include "vector.h"

#define FOR_EACH(id, lists, index)                                             \
    for (const int32_t *id = (lists).ids + (lists).offsets[index],             \
                       *id##_end = (lists).ids + (lists).offsets[(index) + 1]; \
         id < id##_end; id++)

/* Of a text's words. Those of one word may be among those of another. */
#define FOR_EACH_NGRAM(id, svm, place)          \
    FOR_EACH(group, (svm)->ngram_groups, place) \
    if (*group >= 0) FOR_EACH(id, (svm)->group_ngrams, *group)

INLINE float *weights_of(fs_svm_block block, int32_t id, int width) {
    return block.weights + ((ptrdiff_t)id + 1) * width;
}

INLINE float *gains_of(fs_svm_block block, int32_t id, int width) {
    return block.gains + ((ptrdiff_t)id + 1) * width;
}

typedef float quad __attribute__((vector_size(16), aligned(4)));
typedef float octet __attribute__((vector_size(32), aligned(4)));

/* Left to itself, the compiler would do these two one float at a time. */
INLINE void add_row(float *restrict sums, float factor, const float *restrict row, int width) {
    if (width == 1) *sums += factor * *row;
    if (width == 4) *(quad *)sums += factor * *(const quad *)row;
    if (width == 8) *(octet *)sums += factor * *(const octet *)row;
    if (width < FS_SVM_GROUP) return;
    UNROLL
    for (int k = 0; k < FS_SVM_GROUP; k += LANES)
        store(sums + k, load(sums + k) + factor * load(row + k));
}

INLINE void step_row(fs_svm_block block, int32_t id, const float *restrict steps, int width) {
    float *restrict row = weights_of(block, id, width);
    const float *restrict gains = gains_of(block, id, width);
    if (width == 1) *row += *steps * *gains;
    if (width == 4) *(quad *)row += *(const quad *)steps * *(const quad *)gains;
    if (width == 8) *(octet *)row += *(const octet *)steps * *(const octet *)gains;
    if (width < FS_SVM_GROUP) return;
    UNROLL
    for (int k = 0; k < FS_SVM_GROUP; k += LANES)
        store(row + k, load(row + k) + load(steps + k) * load(gains + k));
}

/* Sets how far a text is positive for each machine, and returns whether it is for any. */
INLINE bool read_targets(const fs_svm *svm, int64_t text, float *positive, int width) {
    bool has_some = false;
    for (int k = 0; k < width; k++) positive[k] = 0;
    for (int64_t i = svm->targets.offsets[text]; i < svm->targets.offsets[text + 1]; i++) {
        int32_t k = svm->targets.columns[i] - svm->first_machine;
        if (k < 0 || k >= width) continue;
        positive[k] = svm->targets.values[i];
        has_some = true;
    }
    return has_some;
}

/* Until the gains are set, a row's weights count the positive texts that have its feature. */
INLINE void count_positives(const fs_svm *svm, int64_t text, int64_t place, int width) {
    float is_positive[FS_SVM_GROUP];
    if (!read_targets(svm, text, is_positive, width)) return;
    FOR_EACH(id, svm->terms, place)
    add_row(weights_of(svm->term_block, *id, width), 1, is_positive, width);
    FOR_EACH_NGRAM(id, svm, place)
    add_row(weights_of(svm->ngram_block, *id, width), 1, is_positive, width);
}

/* A weight starts at a little of its feature's naive Bayes log-odds, and so is regularised towards
 * that and not towards 0. `share` is the positive texts' share of all uses of features. */
INLINE float starting_weight(float n_positive, float count, float idf, float share) {
    const float STRENGTH = 0.035f, SMOOTHING = 4, LEAST_EXPECTED = 0.2f;
    /* Most features are absent from a rare class by chance, and their rows must stay sparse. */
    if (n_positive == 0 && count * share < LEAST_EXPECTED) return 0;
    float n_negative = max_float(count - n_positive, 0);
    float odds = (n_positive / share + SMOOTHING) / (n_negative / (1 - share) + SMOOTHING);
    return STRENGTH * sqrtf(idf) * logf(odds);
}

/* Half of a gain is the feature's IDF. The other half grows with the square of its naive Bayes
 * log-count ratio (Wang and Manning, 2012), and is as large on average. */
INLINE void set_gains(fs_svm_block block, int width) {
    double n_positive[FS_SVM_GROUP] = {0};
    double total = 0;
    double n_seen = 0;
    double mass = 0;
    double evidence[FS_SVM_GROUP] = {0};
    float odds[FS_SVM_GROUP];
    float normal[FS_SVM_GROUP];
    float shares[FS_SVM_GROUP];
    for (int32_t id = 0; id < block.n_features; id++) {
        if (!block.counts[id]) continue;
        total += block.counts[id] + 2;
        n_seen++;
        mass += block.counts[id] * block.idf[id];
        for (int k = 0; k < width; k++) n_positive[k] += weights_of(block, id, width)[k] + 1;
    }
    for (int k = 0; k < width; k++) {
        odds[k] = total ? (float)(n_positive[k] / (total - n_positive[k])) : 1;
        double share = (n_positive[k] - n_seen + 1) / (total - 2 * n_seen + 2);
        shares[k] = (float)(share < 0.999999 ? share : 0.999999); /* a float could round it to 1 */
    }
    for (int32_t id = 0; id < block.n_features; id++) {
        float *row = weights_of(block, id, width);
        float *gains = gains_of(block, id, width);
        float count = block.counts[id];
        if (!count) continue;
        for (int k = 0; k < width; k++) {
            float ratio = logf((row[k] + 1) / ((max_float(count - row[k], 0) + 1) * odds[k]));
            gains[k] = ratio * ratio;
            evidence[k] += count * block.idf[id] * ratio * ratio;
        }
    }
    for (int k = 0; k < width; k++) normal[k] = (float)(mass / (evidence[k] + 1e-3 * mass + 1e-9));
    memset(weights_of(block, -1, width), 0, width * sizeof(float));
    for (int32_t id = 0; id < block.n_features; id++) {
        float *row = weights_of(block, id, width);
        float *gains = gains_of(block, id, width);
        for (int k = 0; k < width; k++) {
            row[k] = starting_weight(row[k], block.counts[id], block.idf[id], shares[k]);
            gains[k] = block.idf[id] * (1 + normal[k] * gains[k]) / 2;
        }
    }
}

INLINE void measure_text(const fs_svm *svm, int64_t text, int64_t place, int width) {
    float terms[FS_SVM_GROUP] = {0};
    float ngrams[FS_SVM_GROUP] = {0};
    const float *scales = svm->scales + 2 * text;
    FOR_EACH(id, svm->terms, place)
    add_row(terms, 1, gains_of(svm->term_block, *id, width), width);
    FOR_EACH_NGRAM(id, svm, place) svm->uses[*id + 1]++;
    FOR_EACH_NGRAM(id, svm, place) {
        float n = (float)svm->uses[*id + 1];
        add_row(ngrams, n * n, gains_of(svm->ngram_block, *id, width), width);
        svm->uses[*id + 1] = 0;
    }
    for (int k = 0; k < width; k++)
        svm->curvatures[text * width + k] =
            scales[0] * scales[0] * terms[k] + scales[1] * scales[1] * ngrams[k] + svm->bias_gain;
}

/* The signed dual variable that is best for a text, whose score would be `rest` without it. Between
 * the margins the loss is a parabola, and past either of them one of its two halves is flat. */
INLINE vec best_dual(vec positive, vec rest, vec curvature, float slack) {
    vec between = (2.0f * positive - 1.0f - rest) / (curvature + slack);
    vec score = rest + curvature * between;
    vec side = choose(score > 1.0f, splat(-1), splat(1));
    vec pull = choose(score > 1.0f, 1.0f - positive, positive);
    vec past = pull * (side - rest) / (pull * curvature + slack);
    return choose((score > 1.0f) | (score < -1.0f), past, between);
}

/* Of a row that may be narrower than a vector. */
INLINE vec load_some(const float *row, int width) {
    vec some = {0};
    memcpy(&some, row, min_int(width, LANES) * sizeof(float));
    return some;
}

INLINE void store_some(float *row, vec some, int width) {
    memcpy(row, &some, min_int(width, LANES) * sizeof(float));
}

/* Moves a text's dual variables its share of the way to their best, given all the others. */
INLINE void descend(const fs_svm *svm, int64_t text, int64_t place, int width) {
    float terms[FS_SVM_GROUP] = {0};
    float ngrams[FS_SVM_GROUP] = {0};
    FOR_EACH(id, svm->terms, place)
    add_row(terms, 1, weights_of(svm->term_block, *id, width), width);
    FOR_EACH_NGRAM(id, svm, place)
    add_row(ngrams, 1, weights_of(svm->ngram_block, *id, width), width);

    const float *scales = svm->scales + 2 * text;
    float *duals = svm->duals + text * width;
    float slack = 0.5f / svm->costs[text];
    float term_steps[FS_SVM_GROUP];
    float ngram_steps[FS_SVM_GROUP];
    float positive[FS_SVM_GROUP];
    ivec changed = {0};
    read_targets(svm, text, positive, width);
    for (int k = 0; k < width; k += LANES) {
        vec curvature = load_some(svm->curvatures + text * width + k, width);
        vec dual = load_some(duals + k, width);
        vec bias = load_some(svm->bias + k, width);
        vec score = scales[0] * load_some(terms + k, width) +
                    scales[1] * load_some(ngrams + k, width) + bias;
        vec rest = score - curvature * dual;
        vec best = best_dual(load_some(positive + k, width), rest, curvature, slack);
        vec change = svm->shares[place] * (best - dual);
        changed |= change != 0.0f;
        store_some(duals + k, dual + change, width);
        store_some(svm->bias + k, bias + svm->bias_gain * change, width);
        store_some(term_steps + k, change * scales[0], width);
        store_some(ngram_steps + k, change * scales[1], width);
    }
    bool moves = false;
    for (int k = 0; k < min_int(width, LANES); k++) moves |= changed[k] != 0;
    if (!moves) return;
    FOR_EACH(id, svm->terms, place)
    step_row(svm->term_block, *id, term_steps, width);
    FOR_EACH_NGRAM(id, svm, place)
    step_row(svm->ngram_block, *id, ngram_steps, width);
}

/* Texts come in a random order, so each would wait for its targets, its duals and its rows. */
INLINE void prefetch_texts(const fs_svm *svm, const int64_t *texts, int64_t place, int width) {
    int64_t next = texts[place + 1];
    __builtin_prefetch(svm->targets.columns + svm->targets.offsets[next]);
    __builtin_prefetch(svm->targets.values + svm->targets.offsets[next]);
    __builtin_prefetch(svm->targets.offsets + texts[place + 2]);
    __builtin_prefetch(svm->duals + next * width);
    __builtin_prefetch(svm->curvatures + next * width);
    FOR_EACH(id, svm->terms, place + 1) {
        __builtin_prefetch(weights_of(svm->term_block, *id, width));
        __builtin_prefetch(gains_of(svm->term_block, *id, width));
    }
    FOR_EACH(id, svm->ngram_groups, place + 1)
    if (*id >= 0) __builtin_prefetch(svm->group_ngrams.ids + svm->group_ngrams.offsets[*id]);
}

INLINE void run_svm_stage(const fs_svm *svm, fs_svm_stage stage, const int64_t *texts,
                          int64_t n_texts, int width) {
    if (stage == FS_SVM_WEIGH) {
        set_gains(svm->term_block, width);
        set_gains(svm->ngram_block, width);
    }
    for (int64_t i = 0; i < n_texts; i++) {
        if (i + 2 < n_texts) prefetch_texts(svm, texts, i, width);
        if (stage == FS_SVM_COUNT) count_positives(svm, texts[i], i, width);
        if (stage == FS_SVM_MEASURE) measure_text(svm, texts[i], i, width);
        if (stage == FS_SVM_DESCEND) descend(svm, texts[i], i, width);
    }
}

/* A constant width lets the compiler keep a row in one register. */
static void svm_stage(const fs_svm *given, fs_svm_stage stage, const int64_t *texts,
                      int64_t n_texts) {
    const fs_svm svm = *given;
    if (svm.width == 1) run_svm_stage(&svm, stage, texts, n_texts, 1);
    if (svm.width == 4) run_svm_stage(&svm, stage, texts, n_texts, 4);
    if (svm.width == 8) run_svm_stage(&svm, stage, texts, n_texts, 8);
    if (svm.width == FS_SVM_GROUP) run_svm_stage(&svm, stage, texts, n_texts, FS_SVM_GROUP);
}

#endif
