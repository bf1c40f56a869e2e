/* One step of negative sampling, for a batch of pairs that share their negatives.
 *
 * A pair is a source vector and the output row of the word that it should predict. All four
 * architectures reduce to this step, and differ only in what their sources are. */
#ifndef FS_NEGATIVE_SAMPLING_H
#define FS_NEGATIVE_SAMPLING_H

#include "arena.h"
#include "products.h"
#ifdef HAS_BF16
#include "bf16.h"
#endif

/* The size of the negative terms' gradient on one row: the sum of its weighted sigmoids. */
typedef struct {
    float source; /* beyond what its pairs can cancel */
    float negative;
} gradient_sizes;

/* The pairs of one batch. */
typedef struct {
    int n;
    int32_t *sources;
    float **targets;
    float *draws;  /* the weight with which each target is among the negatives */
    float *shares; /* of its update that each target takes, if the batch is limited */
} pair_list;

static pair_list take_pair_list(arena *from, int max_pairs) {
    pair_list pairs = {0};
    TAKE(from, pairs.sources, max_pairs);
    TAKE(from, pairs.targets, max_pairs);
    TAKE(from, pairs.draws, max_pairs);
    TAKE(from, pairs.shares, max_pairs);
    return pairs;
}

typedef struct {
    int length;
    float *all_sources; /* [max_sources][length] */
    float *all_changes; /* likewise */
    pair_list pairs;

    int n_sources; /* those that are in a pair: the others stay out of the products */
    float **sources;
    float **source_changes;
    int *source_weights; /* how many pairs each is in */

    int n_negatives;
    float **negatives;
    float *negative_weights; /* zero past the last */

    bool is_limited;
    float *negative_shares;

    float *negative_steps;
    float *pair_steps;
    float *negative_gradients;
    gradient_sizes clip_at; /* times the rate */
    line *next_lines;

    bool allows_bf16; /* for the operands of the negatives' products */
#ifdef HAS_BF16
    packing packing;
#endif
} batch;

static batch take_batch(arena *from, int length, int max_sources, int max_pairs, int n_negatives) {
    batch b = {.length = length, .n_negatives = n_negatives};
    TAKE(from, b.all_sources, (size_t)max_sources * length);
    TAKE(from, b.all_changes, (size_t)max_sources * length);
    TAKE(from, b.sources, max_sources);
    TAKE(from, b.source_changes, max_sources);
    TAKE(from, b.source_weights, max_sources + LANES);
    TAKE(from, b.negatives, n_negatives);
    TAKE(from, b.negative_weights, pitch_for(n_negatives));
    TAKE(from, b.negative_shares, pitch_for(n_negatives));
    TAKE(from, b.negative_steps, (max_sources + DOT_ROWS) * pitch_for(n_negatives));
    TAKE(from, b.negative_gradients, pitch_for(n_negatives));
    TAKE(from, b.pair_steps, max_pairs + LANES);
    b.next_lines = take_line_list(from, max_sources + n_negatives + length / LANES);
#ifdef HAS_BF16
    b.packing = take_packing(from, max_sources, n_negatives, length);
#endif
    return b;
}

INLINE float *source_of(const batch *b, int source) {
    return b->all_sources + (ptrdiff_t)source * b->length;
}
INLINE float *change_of(const batch *b, int source) {
    return b->all_changes + (ptrdiff_t)source * b->length;
}

/* The pairs' sources are below `n_sources`. */
static void set_pairs(batch *b, pair_list pairs, int n_sources) {
    const batch local = *b; /* which no store below can change */
    int *weights = local.source_weights;
    int n = 0;
    memset(weights, 0, n_sources * sizeof *weights);
    for (int i = 0; i < pairs.n; i++) weights[pairs.sources[i]]++;
    for (int i = 0; i < n_sources; i++) {
        local.sources[n] = source_of(&local, i);
        local.source_changes[n] = change_of(&local, i);
        weights[n] = weights[i];
        n += weights[i] > 0;
    }
    b->pairs = pairs;
    b->n_sources = n;
}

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

INLINE void score_pairs(const batch *b, int length) {
    enum { TOGETHER = 4 };
    for (int i = 0; i < b->pairs.n; i += TOGETHER) {
        const float *sources[TOGETHER];
        const float *targets[TOGETHER];
        vec sums[TOGETHER];
        UNROLL
        for (int k = 0; k < TOGETHER; k++) {
            int pair = min_int(i + k, b->pairs.n - 1);
            sources[k] = b->all_sources + (ptrdiff_t)b->pairs.sources[pair] * length;
            targets[k] = b->pairs.targets[pair];
            sums[k] = (vec){0};
        }
        for (ptrdiff_t at = 0; at < length; at += LANES) UNROLL
        for (int k = 0; k < TOGETHER; k++) sums[k] += load(sources[k] + at) * load(targets[k] + at);
        sum_each(sums, TOGETHER);
        store(b->pair_steps + i, sums[0]);
    }
}

INLINE void pass_with_length(const batch *b, pair_pass pass, int length) {
    if (pass == SCORE_PAIRS) score_pairs(b, length);
    for (int i = 0; pass != SCORE_PAIRS && i < b->pairs.n; i++) {
        ptrdiff_t source = (ptrdiff_t)b->pairs.sources[i] * length;
        if (pass == CHANGE_SOURCES)
            add_scaled(b->all_changes + source, b->pair_steps[i], b->pairs.targets[i], length);
        else
            add_scaled(b->pairs.targets[i], b->pair_steps[i], b->all_sources + source, length);
    }
}

/* Each short length gets a copy of the loops, in which it is a constant. */
INLINE void pass_over_pairs(const batch *given, pair_pass pass) {
    enum { MOST_VECTORS = 8 };
    const batch b = *given; /* which no store below can change */
    UNROLL
    for (int n = 1; n <= MOST_VECTORS; n++)
        if (b.length == n * LANES) pass_with_length(&b, pass, n * LANES);
    if (b.length > MOST_VECTORS * LANES) pass_with_length(&b, pass, b.length);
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
        vec draws = load(b->pairs.draws + i);
        vec pair_loss = (1.0f - draws) * softplus(score) - score;
        loss += choose(lane < (float)(b->pairs.n - i), pair_loss, (vec){0});
        store(b->pair_steps + i, rate * (1.0f - (1.0f - draws) * sigmoid(score)));
    }
    return sum_of(loss);
}

static void limit_output_steps(const batch *b) {
    int pitch = pitch_for(b->n_negatives);
    for (float *row = b->negative_steps; row < b->negative_steps + b->n_sources * pitch;
         row += pitch)
        for (int k = 0; k < pitch; k += LANES)
            store(row + k, load(row + k) * load(b->negative_shares + k));
    for (int i = 0; i < b->pairs.n; i++) b->pair_steps[i] *= b->pairs.shares[i];
}

/* Updates the output rows and adds to the sources' changes, all from the values at the start.
 * Meanwhile it prefetches `next_rows`, each `next_length` long. */
static void negative_sampling_step(const batch *restrict b, float rate, float **next_rows,
                                   int n_next_rows, int next_length, int (*before_update)(void),
                                   fs_tally *tally) {
    if (!b->pairs.n) return;
    int length = b->length;
    int pitch = pitch_for(b->n_negatives);
    int64_t n_dots = (int64_t)b->n_sources * b->n_negatives;
    int64_t n_turns = 3 * turns_of_product(b->n_sources, b->n_negatives, length);
    prefetcher ahead = prefetch_rows(b->next_lines, next_rows, n_next_rows, next_length, n_turns);
    ahead.claims_lines = should_claim_lines();

    PRODUCT(b, dot_products, b->sources, b->n_sources, b->negatives, b->n_negatives, length,
            b->negative_steps, &ahead);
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

    if (b->is_limited) limit_output_steps(b);
    if (before_update) before_update();
    PRODUCT(b, add_product, b->negatives, b->n_negatives, (factors){b->negative_steps, 1, pitch},
            b->sources, b->n_sources, length, &ahead);
    pass_over_pairs(b, UPDATE_TARGETS);
}

#endif
