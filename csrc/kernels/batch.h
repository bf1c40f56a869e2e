/* A batch of pairs that share their negatives, and the room that its step needs.
 *
 * A pair is a source vector and the output row of the word that it should predict. */
#ifndef FS_BATCH_H
#define FS_BATCH_H

#include "arena.h"
#include "columns.h"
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
    int32_t *words;
    void **targets;
    float *shares; /* of its update that each target takes */
} pair_list;

static pair_list take_pair_list(arena *from, int max_pairs) {
    pair_list pairs = {0};
    TAKE(from, pairs.sources, max_pairs);
    TAKE(from, pairs.targets, max_pairs);
    TAKE(from, pairs.words, max_pairs);
    TAKE(from, pairs.shares, max_pairs);
    return pairs;
}

typedef struct {
    int length;
    int dim;            /* past it, rows are zeros */
    float *all_sources; /* [max_sources][length] */
    float *all_changes; /* likewise */
    pair_list pairs;

    int n_sources; /* those that are in a pair: the others stay out of the products */
    float **sources;
    float **source_changes;
    int *source_weights; /* how many pairs each is in */

    int n_negatives;
    int32_t *negative_words;
    void **negative_rows; /* in the output matrix */
    float **negatives;    /* copies of those, in float32 */
    float **negative_changes;
    float *negative_columns; /* NULL unless they suit columns */
    float *negative_shares;  /* of its update that each takes */
    float *negative_weights; /* all the same, but zero past the last */

    bool has_half_outputs;
    uint32_t n_roundings; /* it starts anywhere, and chooses the dither */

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
    TAKE(from, b.negative_words, n_negatives);
    TAKE(from, b.negative_rows, n_negatives);
    b.negatives = take_rows(from, n_negatives, length);
    b.negative_changes = take_rows(from, n_negatives, length);
    if (suits_columns(n_negatives, length)) TAKE(from, b.negative_columns, length * N_COLUMNS);
    TAKE(from, b.negative_weights, pitch_for(n_negatives));
    TAKE(from, b.negative_shares, n_negatives);
    TAKE(from, b.negative_steps,
         (max_sources + max_int(DOT_ROWS, COLUMN_ROWS)) * pitch_for(n_negatives));
    TAKE(from, b.negative_gradients, pitch_for(n_negatives));
    TAKE(from, b.pair_steps, max_pairs + LANES);
    b.next_lines =
        take_line_list(from, max_sources + n_negatives + length / LANES + LONGEST_COLUMN);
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

#endif
