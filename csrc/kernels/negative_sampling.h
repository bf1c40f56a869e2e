/* One step of negative sampling. All four architectures reduce to it, and differ only in what
 * their sources are. */
#ifndef FS_NEGATIVE_SAMPLING_H
#define FS_NEGATIVE_SAMPLING_H

#include "batch.h"
#include "outputs.h"

/* Runs one of the products on a batch's rows, in bfloat16 if the build and the batch allow. */
#ifdef HAS_BF16
#define PRODUCT(b, product, ...) \
    ((b)->allows_bf16 ? packed_##product(&(b)->packing, __VA_ARGS__) : product(__VA_ARGS__))
#else
#define PRODUCT(b, product, ...) product(__VA_ARGS__)
#endif

/* Turns the negatives' scores into steps, and returns their loss. */
static float weigh_negatives(const batch *restrict given, float rate, gradient_sizes *largest) {
    const batch b = *given; /* which no store below can change */
    int pitch = pitch_for(b.n_negatives);
    vec loss = {0};
    vec most = {0};
    memset(b.negative_gradients, 0, pitch * sizeof(float));
    for (int first = 0; first < b.n_sources; first += LANES) {
        vec totals[LANES]; /* to be summed together */
        for (int i = 0; i < LANES; i++) {
            vec total = {0};
            float *steps = b.negative_steps + (first + i) * pitch;
            for (int k = 0; first + i < b.n_sources && k < pitch; k += LANES) {
                vec score = load(steps + k);
                vec weight = load(b.negative_weights + k) * (float)b.source_weights[first + i];
                vec gradient = weight * sigmoid(score);
                loss += weight * softplus(score);
                total += gradient;
                store(b.negative_gradients + k, load(b.negative_gradients + k) + gradient);
                store(steps + k, -rate * gradient);
            }
            totals[i] = total;
        }
        sum_each(totals, LANES);
        ivec counts;
        memcpy(&counts, b.source_weights + first, sizeof counts);
        vec excess = totals[0] - __builtin_convertvector(counts, vec);
        most = choose(excess > most, excess, most);
    }
    *largest = (gradient_sizes){0, 0};
    for (int k = 0; k < LANES; k++) largest->source = max_float(largest->source, most[k]);
    for (int k = 0; k < b.n_negatives; k++)
        largest->negative = max_float(largest->negative, b.negative_gradients[k]);
    return sum_of(loss);
}

/* Gradient clipping. word2vec moves a row after each dot product, so its gradient fades as it gives
 * way. Here the terms add up, and one overshoot can set off others. */
static float clipped_rate(const batch *b, float rate, gradient_sizes largest) {
    float excess = rate * max_float(largest.source / b->clip_at.source,
                                    largest.negative / b->clip_at.negative);
    if (!(excess > 1)) return rate;
    float share = max_float(1 / excess, 1.0f / 32); /* an absurd rate should still fail */
    for (int at = 0; at < b->n_sources * pitch_for(b->n_negatives); at += LANES)
        store(b->negative_steps + at, share * load(b->negative_steps + at));
    return share * rate;
}

/* The three passes over a batch's pairs. */
typedef enum { SCORE_PAIRS, CHANGE_SOURCES, UPDATE_TARGETS } pair_pass;

INLINE void score_pairs(const batch *b, int length, bool is_half) {
    enum { TOGETHER = 4 };
    for (int i = 0; i < b->pairs.n; i += TOGETHER) {
        const float *sources[TOGETHER];
        const void *targets[TOGETHER];
        vec sums[TOGETHER];
        UNROLL
        for (int k = 0; k < TOGETHER; k++) {
            int pair = min_int(i + k, b->pairs.n - 1);
            sources[k] = b->all_sources + (ptrdiff_t)b->pairs.sources[pair] * length;
            targets[k] = b->pairs.targets[pair];
            sums[k] = (vec){0};
        }
        for (ptrdiff_t at = 0; at < length; at += LANES) UNROLL
        for (int k = 0; k < TOGETHER; k++)
            sums[k] += load(sources[k] + at) * load_output(targets[k], at, is_half);
        sum_each(sums, TOGETHER);
        store(b->pair_steps + i, sums[0]);
    }
}

INLINE void pass_with_length(const batch *b, pair_pass pass, int length, bool is_half) {
    if (pass == SCORE_PAIRS) score_pairs(b, length, is_half);
    for (int i = 0; pass != SCORE_PAIRS && i < b->pairs.n; i++) {
        const float *source = b->all_sources + (ptrdiff_t)b->pairs.sources[i] * length;
        float *change = b->all_changes + (ptrdiff_t)b->pairs.sources[i] * length;
        void *target = b->pairs.targets[i];
        float step = b->pair_steps[i] * (pass == UPDATE_TARGETS ? b->pairs.shares[i] : 1);
        uint32_t dither = dither_at(b->n_roundings + (uint32_t)i);
        for (ptrdiff_t at = 0; at < length; at += LANES)
            if (pass == CHANGE_SOURCES)
                store(change + at, load(change + at) + step * load_output(target, at, is_half));
            else
                add_to_output(target, at, step * load(source + at), is_half, dither);
    }
}

/* In float16, each short length gets a copy of the loops, in which it is a constant. */
INLINE void pass_over_pairs(const batch *given, pair_pass pass) {
    enum { MOST_VECTORS = 8 };
    const batch b = *given; /* which no store below can change */
    if (!b.has_half_outputs) {
        pass_with_length(&b, pass, b.length, false);
        return;
    }
    UNROLL
    for (int n = 1; n <= MOST_VECTORS; n++)
        if (b.length == n * LANES) pass_with_length(&b, pass, n * LANES, true);
    if (b.length > MOST_VECTORS * LANES) pass_with_length(&b, pass, b.length, true);
}

/* The weight with which each of LANES words is among the negatives. */
INLINE vec draws_of(const batch *b, const int32_t *words) {
    ivec wanted;
    ivec n_draws = {0};
    memcpy(&wanted, words, sizeof wanted);
    for (int k = 0; k < b->n_negatives; k++) n_draws -= wanted == b->negative_words[k];
    return __builtin_convertvector(n_draws, vec) * b->negative_weights[0];
}

/* A word is no negative for a pair whose target it is. The products took it for one, at the same
 * score as the pair's own, so the pair takes that term back here and the products need no mask. */
static float weigh_pairs(const batch *b, float rate) {
    vec loss = {0};
    vec lane;
    UNROLL
    for (int k = 0; k < LANES; k++) lane[k] = (float)k;
    for (int i = 0; i < b->pairs.n; i += LANES) {
        vec score = load(b->pair_steps + i);
        vec draws = draws_of(b, b->pairs.words + i);
        vec pair_loss = (1.0f - draws) * softplus(score) - score;
        loss += choose(lane < (float)(b->pairs.n - i), pair_loss, (vec){0});
        store(b->pair_steps + i, rate * (1.0f - (1.0f - draws) * sigmoid(score)));
    }
    return sum_of(loss);
}

static void read_negatives(const batch *given) {
    const batch b = *given; /* which no store below can change */
    for (int k = 0; k < b.n_negatives; k++) {
        const void *row = b.negative_rows[k];
        float *copy = b.negatives[k];
        float *change = b.negative_changes[k];
        for (ptrdiff_t at = 0; at < b.length; at += LANES) {
            store(copy + at, load_output(row, at, b.has_half_outputs));
            store(change + at, (vec){0});
        }
    }
}

static void update_negatives(const batch *given) {
    const batch b = *given; /* which no store below can change */
    for (int k = 0; k < b.n_negatives; k++) {
        void *row = b.negative_rows[k];
        const float *change = b.negative_changes[k];
        uint32_t dither = dither_at(b.n_roundings + (uint32_t)k);
        float share = b.negative_shares[k];
        for (ptrdiff_t at = 0; at < b.length; at += LANES)
            add_to_output(row, at, share * load(change + at), b.has_half_outputs, dither);
    }
}

static void score_negatives(const batch *b, prefetcher *ahead) {
    if (b->negative_columns) {
        to_columns(b->negatives, b->n_negatives, b->length, b->negative_columns);
        dot_columns(b->sources, b->n_sources, b->negative_columns, b->dim, b->negative_steps,
                    ahead);
    } else {
        PRODUCT(b, dot_products, b->sources, b->n_sources, b->negatives, b->n_negatives, b->length,
                b->negative_steps, ahead);
    }
}

/* Updates the output rows and adds to the sources' changes, all from the values at the start.
 * Meanwhile it prefetches `next_rows`, of `next_bytes` each. */
static void negative_sampling_step(batch *restrict b, float rate, line *next_rows, int n_next_rows,
                                   int next_bytes, int (*before_update)(void), fs_tally *tally) {
    if (!b->pairs.n) return;
    int length = b->length;
    int pitch = pitch_for(b->n_negatives);
    int64_t n_dots = (int64_t)b->n_sources * b->n_negatives;
    int64_t n_turns = 3 * turns_of_product(b->n_sources, b->n_negatives, length);
    prefetcher ahead = prefetch_rows(b->next_lines, next_rows, n_next_rows, next_bytes, n_turns);
    ahead.claims_lines = should_claim_lines();

    read_negatives(b);
    score_negatives(b, &ahead);
    pass_over_pairs(b, SCORE_PAIRS);
    gradient_sizes largest;
    tally->loss += (double)weigh_negatives(b, rate, &largest);
    tally->loss += (double)weigh_pairs(b, clipped_rate(b, rate, largest));
    tally->n_pairs += b->pairs.n;
    tally->n_rows += b->n_negatives + b->pairs.n;
    tally->n_dots += n_dots + b->pairs.n;

    pass_over_pairs(b, CHANGE_SOURCES);
    PRODUCT(b, add_product, b->source_changes, b->n_sources, (factors){b->negative_steps, pitch, 1},
            b->negatives, b->n_negatives, length, &ahead);

    if (before_update) before_update();
    PRODUCT(b, add_product, b->negative_changes, b->n_negatives,
            (factors){b->negative_steps, 1, pitch}, b->sources, b->n_sources, length, &ahead);
    update_negatives(b);
    b->n_roundings += (uint32_t)b->n_negatives;
    pass_over_pairs(b, UPDATE_TARGETS);
    b->n_roundings += (uint32_t)b->pairs.n;
}

#endif
