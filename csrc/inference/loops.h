/* The loops of prediction that each instruction set has its own build of. */
#ifndef FS_LOOPS_H
#define FS_LOOPS_H

#include "summary.h"

struct fs_reader;

typedef struct fs_loops {
    /* See chunk_loops.h. */
    uint16_t *(*split)(struct fs_reader *, const uint8_t *text, ptrdiff_t length, ptrdiff_t start,
                       uint16_t *edges);
    void (*look_up_chunks)(struct fs_reader *, ptrdiff_t n_chunks);

    /* These add to `sums` one row after another, so a sum is the same however it is cut up. */
    void (*add_rows)(float *sums, const fs_matrix *, const void *const *rows, ptrdiff_t n);
    void (*add_columns)(float *sums, int n_columns, const void *const *summaries, ptrdiff_t offset,
                        ptrdiff_t n);

    /* Window i reads rows[i] to rows[i + 2]. FS_ROWS_AHEAD more after the last must be readable.
     * It updates each unit's maximum and its sum. */
    void (*pool_windows)(const fs_matrix *, const void *const *rows, ptrdiff_t n_windows,
                         float *largest, double *sums);

    void (*add_logits)(const fs_block *, const float *pooled, double scale, int n_classes,
                       double *logits);
} fs_loops;

enum { FS_ROWS_AHEAD = 12 };

/* The build for vectors of up to that many floats. The caller knows that the CPU has them. */
const fs_loops *fs_loops_for(int n_lanes);

/* A sum of any number of rows. Floats hold the last few, and are emptied into doubles after every
 * FS_ROWS_IN_FLOATS, so that a long text loses no precision. */
typedef struct {
    float *recent;
    double *earlier;
    int width;
    int64_t n_rows;
} fs_sum;

enum { FS_ROWS_IN_FLOATS = 128 };

/* How many of the next `n` rows may go into the floats before `fs_count_rows` is called. */
static inline int64_t fs_rows_that_fit(const fs_sum *sum, int64_t n) {
    int64_t room = FS_ROWS_IN_FLOATS - (sum->n_rows & (FS_ROWS_IN_FLOATS - 1));
    return n < room ? n : room;
}

static inline void fs_count_rows(fs_sum *sum, int64_t n) {
    if ((sum->n_rows += n) & (FS_ROWS_IN_FLOATS - 1)) return;
    for (int j = 0; j < sum->width; j++) {
        sum->earlier[j] = sum->recent[j] + (sum->n_rows > FS_ROWS_IN_FLOATS ? sum->earlier[j] : 0);
        sum->recent[j] = 0;
    }
}

/* Leaves all of it in `recent`. */
static inline void fs_finish_sum(fs_sum *sum) {
    for (int j = 0; sum->n_rows >= FS_ROWS_IN_FLOATS && j < sum->width; j++)
        sum->recent[j] = (float)(sum->recent[j] + sum->earlier[j]);
}

static inline void fs_add_rows(const fs_loops *loops, fs_sum *sum, const fs_matrix *matrix,
                               const void *const *rows, int64_t n_rows) {
    for (int64_t at = 0, n; (n = fs_rows_that_fit(sum, n_rows - at)) > 0; at += n) {
        loops->add_rows(sum->recent, matrix, rows + at, n);
        fs_count_rows(sum, n);
    }
}

static inline void fs_add_columns(const fs_loops *loops, fs_sum *sum, const void *const *summaries,
                                  int offset, int64_t n_summaries) {
    for (int64_t at = 0, n; (n = fs_rows_that_fit(sum, n_summaries - at)) > 0; at += n) {
        loops->add_columns(sum->recent, sum->width, summaries + at, offset, n);
        fs_count_rows(sum, n);
    }
}

#endif
