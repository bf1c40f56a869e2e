/* CBOW's context windows: their means on the way in, and their words' updates on the way out.
 *
 * Both come from running sums along the tile's span, so each input is read or written once. The
 * rows go by in strips, narrow enough for a running sum to stay in registers. */
#ifndef FS_CONTEXTS_H
#define FS_CONTEXTS_H

#include "worker.h"

/* A strip of a tile's rows, with what its loops need at hand. */
typedef struct {
    token_span span;
    token_span centres;
    ptrdiff_t at;
    ptrdiff_t width;
    float *sums;
    float *means;
    float *changes;
} context_strip;

/* The sum over the tokens of the span before this one. */
INLINE float *sum_before(context_strip s, const token *t) {
    return s.sums + (t - s.span.first) * CONTEXT_VECTORS * LANES;
}

/* A window's sum is the difference of two running sums. */
INLINE void average_strip(context_strip s, int n_vectors) {
    vec total[CONTEXT_VECTORS] = {0};
    memset(s.sums, 0, n_vectors * sizeof(vec));
    for (const token *next = s.span.first; next < s.span.end; next++) {
        float *sum = sum_before(s, next + 1);
        const float *input = next->input + s.at;
        UNROLL
        for (int v = 0; v < n_vectors; v++) {
            total[v] += load(input + v * LANES);
            store(sum + v * LANES, total[v]);
        }
    }
    ptrdiff_t row = 0;
    for (const token *centre = s.centres.first; centre < s.centres.end; centre++, row += s.width) {
        const float *start = sum_before(s, centre - centre->before);
        const float *end = sum_before(s, centre + centre->after + 1);
        const float *centre_input = centre->input + s.at;
        float share = 1.0f / (float)max_int(1, centre->before + centre->after);
        UNROLL
        for (int k = 0; k < n_vectors * LANES; k += LANES) {
            store(s.means + row + k,
                  (load(end + k) - load(start + k) - load(centre_input + k)) * share);
            store(s.changes + row + k, (vec){0});
        }
    }
}

/* As in word2vec, each word of a context takes the whole change, not its share. A change joins the
 * running sum where its window starts, and leaves it at the end. */
INLINE void update_strip(context_strip s, int n_vectors) {
    memset(s.sums, 0, (sum_before(s, s.span.end + 1) - s.sums) * sizeof(float));
    ptrdiff_t row = 0;
    for (const token *centre = s.centres.first; centre < s.centres.end; centre++, row += s.width) {
        float *start = sum_before(s, centre - centre->before);
        float *end = sum_before(s, centre + centre->after + 1);
        UNROLL
        for (int k = 0; k < n_vectors * LANES; k += LANES) {
            vec change = load(s.changes + row + k);
            store(start + k, load(start + k) + change);
            store(end + k, load(end + k) - change);
        }
    }
    vec total[CONTEXT_VECTORS] = {0};
    for (const token *next = s.span.first; next < s.span.end; next++) {
        const float *sum = sum_before(s, next);
        float *input = next->input + s.at;
        float share = next->input_share;
        /* A centre is not in its own context. */
        bool is_centre = (s.centres.first <= next) & (next < s.centres.end);
        const float *centre_change = s.changes + is_centre * (next - s.centres.first) * s.width;
        UNROLL
        for (int v = 0; v < n_vectors; v++) {
            total[v] += load(sum + v * LANES);
            vec change = total[v] - (float)is_centre * load(centre_change + v * LANES);
            store(input + v * LANES, load(input + v * LANES) + share * change);
        }
    }
}

typedef enum { AVERAGE_CONTEXTS, UPDATE_CONTEXTS } context_pass;

INLINE void pass_over_contexts(const worker *w, const tile *t, token_span span, context_pass pass) {
    for (int at = 0; at < w->width; at += CONTEXT_VECTORS * LANES) {
        context_strip s = {.span = span,
                           .centres = {t->tokens[0], t->tokens[0] + t->n_tokens},
                           .at = at,
                           .width = w->width,
                           .sums = w->running_sums,
                           .means = w->batch.all_sources + at,
                           .changes = w->batch.all_changes + at};
        int n_vectors = min_int((w->width - at) / LANES, CONTEXT_VECTORS);
        /* Each count gets a copy of the loops, in which it is a constant. */
        UNROLL
        for (int n = 1; n <= CONTEXT_VECTORS; n++) {
            if (n == n_vectors && pass == AVERAGE_CONTEXTS) average_strip(s, n);
            if (n == n_vectors && pass == UPDATE_CONTEXTS) update_strip(s, n);
        }
    }
}

#endif
