/* A worker's private copies of the hottest words' rows. */
#ifndef FS_HOT_ROWS_H
#define FS_HOT_ROWS_H

#include "worker.h"

static void copy_hot_rows(const worker *w) {
    const fs_embedding *model = w->model;
    for (int i = 0; i < model->n_hot; i++) {
        token shared = shared_token(w, model->hot_words[i]);
        token copy = token_of(w, shared.word);
        memcpy(copy.input, shared.input, model->stride * sizeof(float));
        memcpy(copy.output, shared.output, (size_t)(model->n_slots * w->output_bytes));
    }
    memcpy(w->hot_rows_at_start, w->hot_rows, model->n_hot * hot_word_bytes(w));
}

INLINE void merge_row(const worker *w, void *shared, const void *copy, float limit, int length,
                      bool is_half, uint32_t dither) {
    float share = max_float(share_under(limit, w->rate), w->model->least_share);
    const char *start = w->hot_rows_at_start + ((const char *)copy - w->hot_rows);
    for (int at = 0; at < length; at += LANES) {
        vec change = load_output(copy, at, is_half) - load_output(start, at, is_half);
        add_to_output(shared, at, share * change, is_half, dither);
    }
}

static void merge_hot_rows(const worker *w) {
    const fs_embedding *model = w->model;
    for (int i = 0; i < model->n_hot; i++) {
        token shared = shared_token(w, model->hot_words[i]);
        token copy = token_of(w, shared.word);
        fs_rate_limits limits = model->limits[shared.word];
        merge_row(w, shared.input, copy.input, limits.input, model->stride, false, 0);
        merge_row(w, shared.output, copy.output, limits.output, model->stride * model->n_slots,
                  model->has_half_outputs, dither_at(w->batch.n_roundings + (uint32_t)i));
    }
}

#endif
