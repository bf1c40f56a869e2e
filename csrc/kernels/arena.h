/* Cuts a workspace into arrays. Run on no workspace, it measures one. */
#ifndef FS_ARENA_H
#define FS_ARENA_H

#include "kernels.h"

enum { LINE_BYTES = FS_ROW_ALIGNMENT * sizeof(float) };

typedef struct {
    char *base;
    size_t used;
} arena;

static inline void *take(arena *from, size_t n_bytes) {
    void *start = from->base ? from->base + from->used : NULL;
    from->used += (n_bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
    return start;
}

#define TAKE(from, array, count) ((array) = take(from, (size_t)(count) * sizeof *(array)))

static inline float **take_rows(arena *from, int n_rows, int length) {
    float **rows;
    float *values;
    TAKE(from, rows, n_rows);
    TAKE(from, values, (size_t)n_rows * length);
    for (int i = 0; rows && i < n_rows; i++) rows[i] = values + (size_t)i * length;
    return rows;
}

#endif
