/* Small matrix products, blocked for registers. A matrix is a list of rows that lie anywhere, each
 * `length` floats long, a multiple of LANES. */
#ifndef FS_PRODUCTS_H
#define FS_PRODUCTS_H

#include "prefetch.h"

/* Rows of a block: five, because 5 and 25 negatives are the usual choices. */
enum { PANEL = 5 };
#if LANES == 16 /* 32 registers */
enum { DOT_ROWS = 5, BLOCK_VECTORS = 5 };
#else
enum { DOT_ROWS = 2, BLOCK_VECTORS = 2 };
#endif

/* The turns of the inner loops of one product, between n_a and n_b rows. */
INLINE int64_t turns_of_product(int n_a, int n_b, int length) {
    return (int64_t)n_a * n_b * (length / LANES) / (PANEL * BLOCK_VECTORS);
}

/* The distance between the rows of a matrix of dot products with this many columns. */
INLINE int pitch_for(int n_columns) { return round_up(round_up(n_columns, PANEL), LANES); }

INLINE void dot_block(const float *const *rows, float *const *b, int n_b, int length, float *out,
                      ptrdiff_t pitch, prefetcher *ahead, bool packed) {
    loop_lines lines = lines_for_loop(ahead, length / LANES);
    const float *panel[PANEL];
    vec sums[DOT_ROWS * PANEL];
    UNROLL
    for (int k = 0; k < PANEL; k++) panel[k] = b[min_int(k, n_b - 1)];
    UNROLL
    for (int k = 0; k < DOT_ROWS * PANEL; k++) sums[k] = (vec){0};
    ptrdiff_t at = 0;
    do {
        prefetch_in_turn(&lines);
        vec x[DOT_ROWS];
        UNROLL
        for (int r = 0; r < DOT_ROWS; r++) x[r] = load(rows[r] + at);
        UNROLL
        for (int k = 0; k < PANEL; k++) {
            vec y = in_register(load(panel[k] + at));
            UNROLL
            for (int r = 0; r < DOT_ROWS; r++)
                sums[r * PANEL + k] = multiply_add(sums[r * PANEL + k], x[r], y, packed);
        }
    } while ((at += LANES) < length);

    sum_each(sums, DOT_ROWS * PANEL);
    float dots[DOT_ROWS * PANEL + LANES];
    UNROLL
    for (int k = 0; k < DOT_ROWS * PANEL; k += LANES) store(dots + k, sums[k / LANES]);
    UNROLL
    for (int r = 0; r < DOT_ROWS; r++)
        memcpy(out + r * pitch, dots + r * PANEL, PANEL * sizeof(float));
}

/* A panel of b stays in L1 while it meets all of a. */
INLINE void dot_panel(float *const *a, int n_a, float *const *b, int n_b, int length, float *out,
                      ptrdiff_t pitch, prefetcher *ahead, bool packed) {
    for (int i = 0; i < n_a; i += DOT_ROWS) {
        const float *rows[DOT_ROWS];
        UNROLL
        for (int r = 0; r < DOT_ROWS; r++) rows[r] = a[min_int(i + r, n_a - 1)];
        dot_block(rows, b, n_b, length, out + i * pitch, pitch, ahead, packed);
    }
}

/* out[i][j] = a[i] . b[j]. `out` needs DOT_ROWS spare rows; they and the spare columns get junk. */
static void dot_products(float *const *a, int n_a, float *const *b, int n_b, int length, float *out,
                         prefetcher *ahead) {
    for (int j = 0; j < n_b; j += PANEL)
        dot_panel(a, n_a, b + j, n_b - j, length, out + j, pitch_for(n_b), ahead, false);
}

/* A dense matrix, or with its steps swapped, the transpose of one. */
typedef struct {
    const float *values;
    ptrdiff_t row_step;
    ptrdiff_t column_step;
} factors;

INLINE void add_block(float *const *out, int n_rows, factors f, float *const *in, int n_in,
                      ptrdiff_t at, int n_vectors, prefetcher *ahead, bool packed) {
    loop_lines lines = lines_for_loop(ahead, n_in);
    vec sums[PANEL][BLOCK_VECTORS];
    UNROLL
    for (int r = 0; r < n_rows; r++) UNROLL
    for (int v = 0; v < n_vectors; v++) sums[r][v] = (vec){0};
    float *const *end = in + n_in;
    do {
        prefetch_in_turn(&lines);
        vec x[BLOCK_VECTORS];
        UNROLL
        for (int v = 0; v < n_vectors; v++)
            x[v] = in_register(load(*in + (packed ? 0 : at) + v * LANES));
        UNROLL
        for (int r = 0; r < n_rows; r++) {
            vec factor = splat(f.values[r * f.row_step]);
            UNROLL
            for (int v = 0; v < n_vectors; v++)
                sums[r][v] = multiply_add(sums[r][v], factor, x[v], packed);
        }
        f.values += f.column_step;
    } while (++in < end);
    UNROLL
    for (int r = 0; r < n_rows; r++) {
        float *p = out[r] + at;
        UNROLL
        for (int v = 0; v < n_vectors; v++) store(p + v * LANES, load(p + v * LANES) + sums[r][v]);
    }
}

INLINE void add_blocks(float *const *out, int n_out, factors f, float *const *in, int n_in, int at,
                       int n_vectors, prefetcher *ahead, bool packed) {
    for (; n_out >= PANEL; n_out -= PANEL, out += PANEL, f.values += PANEL * f.row_step)
        add_block(out, PANEL, f, in, n_in, at, n_vectors, ahead, packed);
    if (n_out == 4) add_block(out, 4, f, in, n_in, at, n_vectors, ahead, packed);
    if (n_out == 3) add_block(out, 3, f, in, n_in, at, n_vectors, ahead, packed);
    if (n_out == 2) add_block(out, 2, f, in, n_in, at, n_vectors, ahead, packed);
    if (n_out == 1) add_block(out, 1, f, in, n_in, at, n_vectors, ahead, packed);
}

/* In vectors. Two middling strips beat a full one and a sliver. */
INLINE int strip_width(int at, int length) {
    int left = (length - at) / LANES;
    return left <= BLOCK_VECTORS ? left : min_int(BLOCK_VECTORS, (left + 1) / 2);
}

/* Rows of `in` that are `packed` hold this strip alone. */
INLINE void add_strip(float *const *out, int n_out, factors f, float *const *in, int n_in, int at,
                      int width, prefetcher *ahead, bool packed) {
#if LANES == 16
    if (width == 5) add_blocks(out, n_out, f, in, n_in, at, 5, ahead, packed);
    if (width == 4) add_blocks(out, n_out, f, in, n_in, at, 4, ahead, packed);
    if (width == 3) add_blocks(out, n_out, f, in, n_in, at, 3, ahead, packed);
#endif
    if (width == 2) add_blocks(out, n_out, f, in, n_in, at, 2, ahead, packed);
    if (width == 1) add_blocks(out, n_out, f, in, n_in, at, 1, ahead, packed);
}

/* out[i] += the sum over j of f[i][j] * in[j], for n_in > 0. A row may be in `out` twice.
 * It goes strip by strip, so that a strip of `in` stays in L1 however long the rows are. */
static void add_product(float *const *out, int n_out, factors f, float *const *in, int n_in,
                        int length, prefetcher *ahead) {
    for (int at = 0, width; at < length; at += width * LANES) {
        width = strip_width(at, length);
        add_strip(out, n_out, f, in, n_in, at, width, ahead, false);
    }
}

INLINE void add_scaled(float *out, float factor, const float *in, int length) {
    for (ptrdiff_t at = 0; at < length; at += LANES)
        store(out + at, load(out + at) + factor * load(in + at));
}

#endif
