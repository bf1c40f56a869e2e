/* The tagger's network. It is linear up to its tanh, so a token folds into one row: what it adds to
 * the hidden units from each place in a window. */
#ifndef FS_TAGGER_KERNELS_H
#define FS_TAGGER_KERNELS_H

#include "window.h"

enum { FOLDED_AT_ONCE = 16 * PANEL, TAGGED_AT_ONCE = 4 * PANEL }; /* tokens */

typedef struct {
    int n_inputs; /* of a token: its word's, and then its orthographic features' */
    int row_length;
    int input_stride; /* the projection writes whole vectors */
    float *embedded;
    float *inputs;
    float *units;
    float *logits;
    float **token_rows;
    float **weight_rows;
    line *next_rows;
    line *lines;
} tagger_batch;

static tagger_batch take_tagger_batch(arena *from, const fs_tagger_network *net) {
    tagger_batch b = {.n_inputs = net->word_dim + (net->orthography ? FS_ORTHOGRAPHIC_DIM : 0)};
    b.input_stride = round_up(b.n_inputs, FS_ROW_ALIGNMENT);
    b.row_length = (2 * net->window + 1) * net->unit_stride;
    b.lines = take_line_list(from, net->dim + net->n_units);
    TAKE(from, b.next_rows, FOLDED_AT_ONCE);
    TAKE(from, b.token_rows, FOLDED_AT_ONCE);
    TAKE(from, b.weight_rows, net->dim + b.n_inputs + net->n_units);
    TAKE(from, b.embedded, FOLDED_AT_ONCE * net->dim);
    TAKE(from, b.inputs, FOLDED_AT_ONCE * b.input_stride);
    TAKE(from, b.units, TAGGED_AT_ONCE * net->unit_stride);
    TAKE(from, b.logits, TAGGED_AT_ONCE * net->tag_stride);
    return b;
}

static size_t tagger_workspace(const fs_tagger_network *net) {
    arena measure = {NULL, 0};
    take_tagger_batch(&measure, net);
    return measure.used;
}

/* Adds `inputs @ weights` to the batch's token rows, and meanwhile fetches its next rows. */
static void add_layer(const tagger_batch *b, int n_tokens, factors inputs, const float *weights,
                      int n_inputs, int n_outputs, int n_next) {
    prefetcher ahead =
        prefetch_rows(b->lines, b->next_rows, n_next, b->row_length * (int)sizeof(float),
                      turns_of_product(n_tokens, n_inputs, n_outputs));
    point_at_rows(b->weight_rows, (float *)weights, n_inputs, n_outputs);
    add_product(b->token_rows, n_tokens, inputs, b->weight_rows, n_inputs, n_outputs, &ahead);
}

/* The inputs of a word with no vector stay 0. */
static void read_word_inputs(const tagger_batch *b, const fs_tagger_network *net,
                             const fs_new_token *tokens, int n_tokens) {
    int n_known = 0;
    for (int i = 0; i < n_tokens; i++) {
        b->next_rows[i] = tokens[i].row;
        const float *vector = tokens[i].vector;
        if (!vector) continue;
        float *inputs = b->inputs + i * b->input_stride;
        float *scaled = net->subspace ? b->embedded + n_known * net->dim : inputs;
        float scale = net->scale;
        for (int j = 0; j < net->dim; j++) scaled[j] = scale * vector[j];
        b->token_rows[n_known++] = inputs;
    }
    if (net->subspace)
        add_layer(b, n_known, (factors){b->embedded, net->dim, 1}, net->subspace, net->dim,
                  round_up(net->word_dim, FS_ROW_ALIGNMENT), n_tokens);
}

INLINE void read_orthographic_inputs(const fs_tagger_network *net, const int32_t *buckets,
                                     float *out) {
    for (int j = 0; j < FS_ORTHOGRAPHIC_DIM; j += LANES) {
        vec sum = {0};
        for (int k = 0; k < FS_ORTHOGRAPHIC_FEATURES; k++)
            sum += load(net->orthography + buckets[k] * FS_ORTHOGRAPHIC_DIM + j);
        store(out + j, sum);
    }
}

static void fold_tokens(const fs_tagger_network *net, void *workspace, const fs_new_token *tokens,
                        int n_tokens) {
    tagger_batch b = take_tagger_batch(&(arena){workspace, 0}, net);
    for (; n_tokens > 0; n_tokens -= FOLDED_AT_ONCE) {
        int n = min_int(n_tokens, FOLDED_AT_ONCE);
        memset(b.inputs, 0, (size_t)n * b.input_stride * sizeof(float));
        read_word_inputs(&b, net, tokens, n);
        for (int i = 0; i < n; i++, tokens++) {
            float *orthographic_inputs = b.inputs + i * b.input_stride + net->word_dim;
            if (net->orthography)
                read_orthographic_inputs(net, tokens->buckets, orthographic_inputs);
            b.token_rows[i] = memset(tokens->row, 0, (size_t)b.row_length * sizeof(float));
        }
        add_layer(&b, n, (factors){b.inputs, b.input_stride, 1}, net->hidden, b.n_inputs,
                  b.row_length, 0);
    }
}

/* To 3e-6. */
INLINE vec tanh_of(vec x) {
    vec e = exp_of_minus_abs(x + x);
    return (vec)((ivec)((1.0f - e) / (1.0f + e)) ^ ((ivec)x & INT32_MIN));
}

INLINE void find_units(const fs_tagger_network *net, const fs_window_token *centre, float *units) {
    int stride = net->unit_stride;
    const float *sums = net->hidden_bias;
    for (int offset = -centre->before; offset <= centre->after; offset++, sums = units) {
        const float *part = centre[offset].row + (net->window + offset) * stride;
        for (int j = 0; j < stride; j += LANES) store(units + j, load(sums + j) + load(part + j));
    }
    for (int j = 0; j < stride; j += LANES) store(units + j, tanh_of(load(units + j)));
}

/* The first of equals. */
INLINE int32_t place_of_largest(const float *values, int n) {
    int32_t best = 0;
    float largest = values[0];
    for (int k = 1; k < n; k++) {
        best += (k - best) * (values[k] > largest); /* a branch would be mispredicted */
        largest = max_float(values[k], largest);
    }
    return best;
}

static void choose_tags(const fs_tagger_network *net, void *workspace,
                        const fs_window_token *tokens, int n_tokens, int32_t *tags) {
    tagger_batch b = take_tagger_batch(&(arena){workspace, 0}, net);
    point_at_rows(b.token_rows, b.logits, TAGGED_AT_ONCE, net->tag_stride);
    for (int first = 0; first < n_tokens; first += TAGGED_AT_ONCE) {
        int n = min_int(n_tokens - first, TAGGED_AT_ONCE);
        for (int i = 0; i < n; i++) {
            find_units(net, tokens + first + i, b.units + i * net->unit_stride);
            for (int k = 0; k < net->tag_stride; k += LANES)
                store(b.token_rows[i] + k, load(net->intercept + k));
        }
        int n_next = min_int(n_tokens - first - n, TAGGED_AT_ONCE);
        for (int i = 0; i < n_next; i++) b.next_rows[i] = tokens[first + n + i].row;
        add_layer(&b, n, (factors){b.units, net->unit_stride, 1}, net->tags, net->n_units,
                  net->tag_stride, n_next);
        for (int i = 0; i < n; i++)
            tags[first + i] = place_of_largest(b.token_rows[i], net->n_tags);
    }
}

#endif
