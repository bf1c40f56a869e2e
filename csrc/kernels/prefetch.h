/* Fetches the rows that the next step needs, spread evenly over the arithmetic of this one.
 * Asked for all at once, they would fill the miss buffers and stall it. */
#ifndef FS_PREFETCH_H
#define FS_PREFETCH_H

#include "vector.h"

typedef struct {
    float **next, **end; /* rows not yet begun */
    const float *line;
    int lines_left, lines_per_row;
    int64_t pace, credit; /* lines a multiply-add, and lines due, in units of 2^-PACE_BITS */
} prefetcher;

/* Every row is about to be written, but not every CPU with AVX2 can ask for that. */
enum { FOR_WRITING = LANES == 16, INTO_L2 = 2 };
enum { PACE_BITS = 24 };

INLINE prefetcher prefetch_over(float **rows, int n_rows, int length, int64_t n_multiply_adds) {
    int lines = length / FS_ROW_ALIGNMENT;
    int64_t pace = ((int64_t)n_rows * lines << PACE_BITS) / (n_multiply_adds + 1);
    return (prefetcher){rows, rows + n_rows, NULL, 0, lines, pace, 0};
}

INLINE void prefetch_during(prefetcher *p, int64_t n_multiply_adds) {
    p->credit += p->pace * n_multiply_adds;
    int due = (int)(p->credit >> PACE_BITS);
    p->credit &= (1 << PACE_BITS) - 1;
    while (due) {
        if (!p->lines_left) {
            if (p->next == p->end) return;
            p->line = *p->next++, p->lines_left = p->lines_per_row;
        }
        int n = min_int(due, p->lines_left);
        due -= n, p->lines_left -= n;
        for (; n; n--, p->line += FS_ROW_ALIGNMENT)
            __builtin_prefetch(p->line, FOR_WRITING, INTO_L2);
    }
}

#endif
