/* One thread's state while it trains embeddings, and its copies of the hot rows. */
#ifndef FS_WORKER_H
#define FS_WORKER_H

#include "negative_sampling.h"

/* A token that survived subsampling. */
typedef struct {
    float *input;
    float *output;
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

/* The size of the tables that a word's lowest bits index. */
enum { BUCKETS = 8192 };
enum { CONTEXT_VECTORS = 7 }; /* in a strip of CBOW's running sums */

typedef struct {
    const fs_embedding *model;
    int width;     /* of a row, in whole vectors: the rest of its stride stays zero */
    token *tokens; /* a segment's, as in the text */
    token **order; /* its centres, as they are trained */
    token **ungrouped;
    word_group *groups;
    int32_t *latest_groups; /* [BUCKETS] */
    bool *may_be_drawn;     /* [BUCKETS] */
    tile tiles[2];          /* the current one and the next */
    batch batch;
    pair_list *pair_lists; /* one for each batch of a tile */
    int *pending_steps;    /* [tile_size] */
    int *due_words;        /* [tile_size] */
    float *running_sums;   /* CBOW's: [tile_size + 2 * window + 1][CONTEXT_VECTORS * LANES] */
    token **composed;      /* [tile_size + 2 * window] */
    float *composed_rows;  /* two for each of those */
    float **next_rows;
    float *hot_rows;          /* [n_hot][1 + n_slots][stride] */
    float *hot_rows_at_start; /* likewise */
    float rate;               /* at the start of the segment */
    fs_tally tally;
} worker;

INLINE bool predicts_context(const fs_embedding *model) {
    return model->architecture == FS_SKIPGRAM || model->architecture == FS_STRUCTURED_SKIPGRAM;
}

/* A structured skip-gram has a batch for each slot. */
INLINE int n_batches_of(const fs_embedding *model) {
    return model->architecture == FS_STRUCTURED_SKIPGRAM ? model->n_slots : 1;
}

static worker take_worker(arena *from, const fs_embedding *model) {
    worker w = {.model = model, .width = round_up(model->dim, LANES)};
    int size = model->tile_size;
    int span = 2 * model->window;
    int n_batches = n_batches_of(model);
    int length = model->architecture == FS_CWINDOW ? model->stride * model->n_slots : w.width;
    TAKE(from, w.tokens, model->segment_size + span);
    TAKE(from, w.order, model->segment_size);
    TAKE(from, w.ungrouped, model->segment_size);
    TAKE(from, w.groups, model->segment_size);
    TAKE(from, w.latest_groups, BUCKETS);
    TAKE(from, w.may_be_drawn, BUCKETS);
    for (tile *t = w.tiles; t < w.tiles + 2; t++) {
        TAKE(from, t->words, size);
        TAKE(from, t->repeats, size);
        TAKE(from, t->first_uses, size);
        TAKE(from, t->negatives, (size_t)n_batches * model->n_draws);
    }
    int max_pairs = size * (model->architecture == FS_SKIPGRAM ? span : 1) + 1;
    w.batch = take_batch(from, length, size, max_pairs, model->n_draws);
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
         max_pairs + (size + span + model->n_draws) * (size_t)(model->n_slots + 1));
    size_t n_hot_floats = (size_t)model->n_hot * (1 + model->n_slots) * model->stride;
    TAKE(from, w.hot_rows, n_hot_floats);
    TAKE(from, w.hot_rows_at_start, n_hot_floats);
    return w;
}

static size_t embedding_workspace(const fs_embedding *model) {
    arena measure = {NULL, 0};
    take_worker(&measure, model);
    return measure.used;
}

INLINE token shared_token(const fs_embedding *model, int32_t word) {
    size_t row = (size_t)word * model->stride;
    return (token){.input = model->input + row,
                   .output = model->output + row * model->n_slots,
                   .word = word,
                   .input_share = 1,
                   .output_share = 1,
                   .is_centre = true};
}

INLINE float share_under(float limit, float rate) { return limit < rate ? limit / rate : 1; }

/* A word, with the rows that this worker trains for it. A copy is limited when it is merged. */
INLINE token token_of(const worker *w, int32_t word) {
    const fs_embedding *model = w->model;
    token t = shared_token(model, word);
    if (!model->limits) return t;
    fs_rate_limits limits = model->limits[word];
    if (limits.hot_place < 0) {
        t.input_share = share_under(limits.input, w->rate);
        t.output_share = share_under(limits.output, w->rate);
    } else {
        t.input = w->hot_rows + (size_t)limits.hot_place * (1 + model->n_slots) * model->stride;
        t.output = t.input + model->stride;
    }
    return t;
}

static void copy_hot_rows(const worker *w) {
    const fs_embedding *model = w->model;
    size_t row_bytes = model->stride * sizeof(float);
    for (int i = 0; i < model->n_hot; i++) {
        token shared = shared_token(model, model->hot_words[i]);
        token copy = token_of(w, shared.word);
        memcpy(copy.input, shared.input, row_bytes);
        memcpy(copy.output, shared.output, row_bytes * model->n_slots);
    }
    memcpy(w->hot_rows_at_start, w->hot_rows, row_bytes * (1 + model->n_slots) * model->n_hot);
}

INLINE void merge_row(const worker *w, float *shared, const float *copy, float share, int length) {
    const float *start = w->hot_rows_at_start + (copy - w->hot_rows);
    for (int at = 0; at < length; at += LANES)
        store(shared + at, load(shared + at) + share * (load(copy + at) - load(start + at)));
}

static void merge_hot_rows(const worker *w) {
    const fs_embedding *model = w->model;
    for (int i = 0; i < model->n_hot; i++) {
        token shared = shared_token(model, model->hot_words[i]);
        token copy = token_of(w, shared.word);
        fs_rate_limits limits = model->limits[shared.word];
        merge_row(w, shared.input, copy.input, share_under(limits.input, w->rate), model->stride);
        merge_row(w, shared.output, copy.output, share_under(limits.output, w->rate),
                  model->stride * model->n_slots);
    }
}

#endif
