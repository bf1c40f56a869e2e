/* One thread's state while it trains embeddings. */
#ifndef FS_WORKER_H
#define FS_WORKER_H

#include "negative_sampling.h"

/* A token that survived subsampling. */
typedef struct {
    float *input;
    void *output;
    int32_t word;
    int16_t before; /* how many neighbours on each side are its context */
    int16_t after;
    int32_t source;    /* its word's place among the distinct words of its tile */
    float input_share; /* of an update, under the word's rate limits */
    float output_share;
    bool is_centre;
} token;

/* Tokens that share their negatives. */
typedef struct {
    token **tokens;
    int n_tokens;
    int n_words; /* distinct */
    int32_t *words;
    int32_t *repeats;
    token **first_uses;
    token *negatives; /* [n_batches][n_draws] */
} tile;

/* The tokens that a tile of consecutive tokens reaches, with those of the tile. */
typedef struct {
    token *first;
    token *end;
} token_span;

INLINE token_span span_of(const tile *t) {
    int first = 0;
    int end = 0;
    for (int i = 0; i < t->n_tokens; i++) {
        first = min_int(first, i - t->tokens[i]->before);
        end = max_int(end, i + t->tokens[i]->after + 1);
    }
    return (token_span){t->tokens[0] + first, t->tokens[0] + end};
}

/* Uses of one word, from anywhere in a segment, that will be trained side by side. */
typedef struct {
    int32_t word;
    int32_t n_uses;
    int32_t start;
} word_group;

/* The size of the table that a word's lowest bits index. */
enum { BUCKETS = 8192 };
enum { CONTEXT_VECTORS = 7 }; /* in a strip of CBOW's running sums */

typedef struct {
    const fs_embedding *model;
    int width;              /* of a row, in whole vectors: the rest of its stride stays zero */
    ptrdiff_t output_bytes; /* of a row */
    token *tokens;          /* a segment's, as in the text */
    token **order;          /* its centres, as they are trained */
    token **ungrouped;
    word_group *groups;
    int32_t *latest_groups; /* [BUCKETS] */
    tile tiles[2];          /* the current one and the next */
    batch batch;
    pair_list *pair_lists; /* one for each batch of a tile */
    int *pending_steps;    /* [tile_size] */
    int *due_words;        /* [tile_size] */
    float *running_sums;   /* CBOW's: [tile_size + 2 * window + 1][CONTEXT_VECTORS * LANES] */
    token **composed;      /* [tile_size + 2 * window] */
    float *composed_rows;  /* two for each of those */
    line *next_rows;
    char *hot_rows; /* for each hot word, its input and then its outputs */
    char *hot_rows_at_start;
    float rate; /* at the start of the segment */
    fs_tally tally;
} worker;

INLINE bool predicts_context(const fs_embedding *model) {
    return model->architecture == FS_SKIPGRAM || model->architecture == FS_STRUCTURED_SKIPGRAM;
}

/* A structured skip-gram has a batch for each slot. */
INLINE int n_batches_of(const fs_embedding *model) {
    return model->architecture == FS_STRUCTURED_SKIPGRAM ? model->n_slots : 1;
}

INLINE size_t hot_word_bytes(const worker *w) {
    return w->model->stride * sizeof(float) + (size_t)(w->model->n_slots * w->output_bytes);
}

static worker take_worker(arena *from, const fs_embedding *model) {
    worker w = {.model = model, .width = round_up(model->dim, LANES)};
    w.output_bytes = model->stride * (ptrdiff_t)(model->has_half_outputs ? 2 : 4);
    int size = model->tile_size;
    int span = 2 * model->window;
    int n_batches = n_batches_of(model);
    int length = model->architecture == FS_CWINDOW ? model->stride * model->n_slots : w.width;
    TAKE(from, w.tokens, model->segment_size + span);
    TAKE(from, w.order, model->segment_size);
    TAKE(from, w.ungrouped, model->segment_size);
    TAKE(from, w.groups, model->segment_size);
    TAKE(from, w.latest_groups, BUCKETS);
    for (tile *t = w.tiles; t < w.tiles + 2; t++) {
        TAKE(from, t->words, size);
        TAKE(from, t->repeats, size);
        TAKE(from, t->first_uses, size);
        TAKE(from, t->negatives, (size_t)n_batches * model->n_draws);
    }
    int max_pairs = size * (model->architecture == FS_SKIPGRAM ? span : 1) + 1;
    w.batch = take_batch(from, length, size, max_pairs, model->n_draws);
    w.batch.dim = model->architecture == FS_CWINDOW ? length : model->dim;
    TAKE(from, w.pair_lists, n_batches);
    for (int i = 0; i < n_batches; i++) {
        pair_list pairs = take_pair_list(from, max_pairs);
        if (w.pair_lists) w.pair_lists[i] = pairs;
    }
    TAKE(from, w.pending_steps, size);
    TAKE(from, w.due_words, size);
    TAKE(from, w.running_sums, (size_t)(size + span + 1) * CONTEXT_VECTORS * LANES);
    TAKE(from, w.composed, size + span);
    TAKE(from, w.composed_rows, model->parts ? 2 * (size_t)(size + span) * model->stride : 0);
    TAKE(from, w.next_rows,
         max_pairs + (size + span + model->n_draws) * (size_t)(model->n_slots + 2));
    TAKE(from, w.hot_rows, model->n_hot * hot_word_bytes(&w));
    TAKE(from, w.hot_rows_at_start, model->n_hot * hot_word_bytes(&w));
    return w;
}

static size_t embedding_workspace(const fs_embedding *model) {
    arena measure = {NULL, 0};
    take_worker(&measure, model);
    return measure.used;
}

INLINE void *output_of(const worker *w, const token *t, int slot) {
    return (char *)t->output + slot * w->output_bytes;
}

INLINE token shared_token(const worker *w, int32_t word) {
    const fs_embedding *model = w->model;
    return (token){.input = model->input + (ptrdiff_t)word * model->stride,
                   .output = (char *)model->output + word * w->output_bytes * model->n_slots,
                   .word = word,
                   .input_share = 1,
                   .output_share = 1,
                   .is_centre = true};
}

INLINE float share_under(float limit, float rate) { return limit < rate ? limit / rate : 1; }

/* A word, with the rows that this worker trains for it. A copy is limited when it is merged. */
INLINE token token_of(const worker *w, int32_t word) {
    const fs_embedding *model = w->model;
    token t = shared_token(w, word);
    if (!model->limits) return t;
    fs_rate_limits limits = model->limits[word];
    if (limits.hot_place < 0) {
        t.input_share = share_under(limits.input, w->rate);
        t.output_share = share_under(limits.output, w->rate);
    } else {
        t.input = (float *)(w->hot_rows + limits.hot_place * hot_word_bytes(w));
        t.output = t.input + model->stride;
    }
    return t;
}

#endif
