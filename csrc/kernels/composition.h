/* Sub-words. While a tile trains, the input of each of its words is a private row of the worker:
 * the weighted mean of the word's parts. So no architecture needs to know of them. */
#ifndef FS_COMPOSITION_H
#define FS_COMPOSITION_H

#include "worker.h"

enum { WORDS_AHEAD = 2 }; /* whose parts are being fetched */

typedef struct {
    const fs_part *first;
    const fs_part *end;
} part_list;

INLINE part_list parts_of(const fs_embedding *model, int32_t word) {
    return (part_list){model->parts + model->part_offsets[word],
                       model->parts + model->part_offsets[word + 1]};
}

INLINE float *row_of_part(const fs_embedding *model, const fs_part *part) {
    return model->input + (size_t)part->row * model->stride;
}

/* A word's input is followed by a copy of it, as it was before the tile. */
INLINE float *composed_row(const worker *w, int i) {
    return w->composed_rows + 2 * (ptrdiff_t)i * w->model->stride;
}

/* Keeps the token if its word has more than one part. */
INLINE token **list_if_composed(const worker *w, token *t, token **list) {
    part_list parts = parts_of(w->model, t->word);
    prefetch_into_l2(parts.first);
    prefetch_into_l2(parts.end - 1);
    *list = t;
    return list + (parts.end - parts.first > 1);
}

static int list_composed(const worker *w, const tile *t) {
    token **list = w->composed;
    if (predicts_context(w->model)) {
        for (int i = 0; i < t->n_words; i++) list = list_if_composed(w, t->first_uses[i], list);
    } else {
        token_span span = span_of(t);
        for (token *next = span.first; next < span.end; next++)
            list = list_if_composed(w, next, list);
    }
    return (int)(list - w->composed);
}

INLINE void prefetch_parts(const worker *w, int32_t word) {
    part_list parts = parts_of(w->model, word);
    bool claims_lines = should_claim_lines();
    for (const fs_part *part = parts.first; part < parts.end; part++)
        for (int at = 0; at < w->width; at += FS_ROW_ALIGNMENT)
            if (claims_lines)
                claim_line(row_of_part(w->model, part) + at);
            else
                prefetch_into_l2(row_of_part(w->model, part) + at);
}

/* Returns how many tokens it gave a row. */
static int compose_inputs(const worker *w, const tile *t) {
    const fs_embedding *model = w->model;
    int n = list_composed(w, t);
    size_t row_bytes = w->width * sizeof(float);
    for (int i = 0; i < n && i < WORDS_AHEAD; i++) prefetch_parts(w, w->composed[i]->word);
    for (int i = 0; i < n; i++) {
        if (i + WORDS_AHEAD < n) prefetch_parts(w, w->composed[i + WORDS_AHEAD]->word);
        token *composed = w->composed[i];
        composed->input = memset(composed_row(w, i), 0, row_bytes);
        composed->input_share = 1; /* each part is limited separately */
        part_list parts = parts_of(model, composed->word);
        for (const fs_part *part = parts.first; part < parts.end; part++)
            add_scaled(composed->input, part->weight, row_of_part(model, part), w->width);
        memcpy(composed->input + model->stride, composed->input, row_bytes);
    }
    return n;
}

/* As in fastText, each part takes the whole change, not its share. Here that is also scaled. */
static void spread_changes(const worker *w, int n_composed) {
    const fs_embedding *model = w->model;
    float scale = model->part_rate_scale;
    for (int i = 0; i < n_composed; i++) {
        token *composed = w->composed[i];
        float *change = composed->input;
        add_scaled(change, -1, change + model->stride, w->width);
        part_list parts = parts_of(model, composed->word);
        for (const fs_part *part = parts.first; part < parts.end; part++) {
            float share = share_under(part->rate_limit, scale * w->rate);
            add_scaled(row_of_part(model, part), scale * share, change, w->width);
        }
        composed->input = shared_token(w, composed->word).input;
    }
}

#endif
