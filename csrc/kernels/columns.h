/* Dot products with a few short rows, which are first turned into columns. The products then come
 * out side by side, with no sums across lanes: in a short row, those cost as much as the rest. */
#ifndef FS_COLUMNS_H
#define FS_COLUMNS_H

#include "products.h"

enum { N_COLUMNS = 16, COLUMN_VECTORS = N_COLUMNS / LANES };
enum { LONGEST_COLUMN = 128 };
enum { COLUMN_ROWS = LANES == 16 ? 8 : 10 / COLUMN_VECTORS }; /* of a block */

/* Every column is computed, so most must be wanted. */
INLINE bool suits_columns(int n_rows, int length) {
    return 2 * PANEL < n_rows && n_rows <= 3 * PANEL && length <= LONGEST_COLUMN;
}

/* `fold`, but it keeps both halves where that adds them. */
INLINE void unzip(vec *v, bool within_groups) {
    vec out[LANES];
    UNROLL
    for (int i = 0; i < LANES / 2; i++) {
        vec a = v[2 * i];
        vec b = v[2 * i + 1];
        out[i] = within_groups ? SHUFFLE(a, b, WITHIN_GROUPS(0)) : SHUFFLE(a, b, ACROSS_GROUPS(0));
        out[i + LANES / 2] =
            within_groups ? SHUFFLE(a, b, WITHIN_GROUPS(1)) : SHUFFLE(a, b, ACROSS_GROUPS(1));
    }
    UNROLL
    for (int i = 0; i < LANES; i++) v[i] = out[i];
}

/* `columns` is [length][N_COLUMNS]. The spare ones repeat the last row. */
static void to_columns(float *const *rows, int n_rows, int length, float *columns) {
    for (int first = 0; first < N_COLUMNS; first += LANES)
        for (ptrdiff_t at = 0; at < length; at += LANES) {
            vec v[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++) v[i] = load(rows[min_int(first + i, n_rows - 1)] + at);
            UNROLL
            for (int n = 1; n < LANES; n *= 2) unzip(v, n < 4);
            UNROLL
            for (int i = 0; i < LANES; i++) store(columns + (at + i) * N_COLUMNS + first, v[i]);
        }
}

/* out[i][j] = a[i] . column j, over `dim` values. `out` needs COLUMN_ROWS spare rows. */
static void dot_columns(float *const *a, int n_a, const float *columns, int dim, float *out,
                        prefetcher *ahead) {
    for (int i = 0; i < n_a; i += COLUMN_ROWS) {
        loop_lines lines = lines_for_loop(ahead, dim);
        const float *rows[COLUMN_ROWS];
        vec sums[COLUMN_ROWS][COLUMN_VECTORS] = {0};
        UNROLL
        for (int r = 0; r < COLUMN_ROWS; r++) rows[r] = a[min_int(i + r, n_a - 1)];
        for (ptrdiff_t at = 0; at < dim; at++) {
            prefetch_in_turn(&lines);
            vec y[COLUMN_VECTORS];
            UNROLL
            for (int v = 0; v < COLUMN_VECTORS; v++)
                y[v] = in_register(load(columns + at * N_COLUMNS + v * LANES));
            UNROLL
            for (int r = 0; r < COLUMN_ROWS; r++) UNROLL
            for (int v = 0; v < COLUMN_VECTORS; v++) sums[r][v] += rows[r][at] * y[v];
        }
        UNROLL
        for (int r = 0; r < COLUMN_ROWS; r++) UNROLL
        for (int v = 0; v < COLUMN_VECTORS; v++)
            store(out + (i + r) * N_COLUMNS + v * LANES, sums[r][v]);
    }
}

#endif
