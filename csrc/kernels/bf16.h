/* The products again, with their operands rounded to bfloat16 and packed two to a lane, which
 * halves the instructions. Sums, and the rows that they are added to, keep all their bits. */
#ifndef FS_BF16_H
#define FS_BF16_H

#include "arena.h"
#include "products.h"

/* Room for packed copies of the operands. */
typedef struct {
    float **rows;
    float **panel;
    float **strip;
    float *factors;
} packing;

INLINE int packed_length(int length) { return round_up(length / 2, LANES); }

/* For products between `n_a` rows and `n_b` rows. */
static packing take_packing(arena *from, int n_a, int n_b, int length) {
    packing p;
    p.rows = take_rows(from, n_a, packed_length(length));
    p.panel = take_rows(from, PANEL, packed_length(length));
    p.strip = take_rows(from, (n_a > n_b ? n_a : n_b) / 2 + 1, BLOCK_VECTORS * LANES);
    TAKE(from, p.factors, (size_t)(n_a + 1) * pitch_for(n_b));
    return p;
}

/* Lanes 0 to 7 hold the values of `first` in order, and lanes 8 to 15 those of `second`. */
INLINE vec pack_in_turn(vec first, vec second) { return (vec)_mm512_cvtne2ps_pbh(second, first); }

/* Lane i holds first[i] and second[i]. */
INLINE vec pack_side_by_side(vec first, vec second) {
    const ivec lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    ivec halves = lane | (lane + LANES) << 16;
    return (vec)_mm512_permutexvar_epi16((__m512i)halves, (__m512i)pack_in_turn(first, second));
}

INLINE void pack_row(float *out, const float *row, int length) {
    int at = 0;
    for (; at + LANES < length; at += 2 * LANES)
        store(out + at / 2, pack_in_turn(load(row + at), load(row + at + LANES)));
    if (at < length) store(out + at / 2, pack_in_turn(load(row + at), (vec){0}));
}

/* With no `second` row, zeros stand for it. */
INLINE void pack_two_rows(float *out, const float *first, const float *second, int length) {
    for (int at = 0; at < length; at += LANES)
        store(out + at, pack_side_by_side(load(first + at), second ? load(second + at) : (vec){0}));
}

static void packed_dot_products(const packing *p, float *const *a, int n_a, float *const *b,
                                int n_b, int length, float *out, prefetcher *ahead) {
    for (int i = 0; i < n_a; i++) pack_row(p->rows[i], a[i], length);
    for (int j = 0; j < n_b; j += PANEL) {
        int n = min_int(PANEL, n_b - j);
        for (int k = 0; k < n; k++) pack_row(p->panel[k], b[j + k], length);
        dot_panel(p->rows, n_a, p->panel, n, packed_length(length), out + j, pitch_for(n_b), ahead,
                  true);
    }
}

/* Packs neighbouring columns together. Rows must be padded with zeros to a whole vector. */
static factors pack_factors(const packing *p, factors f, int n_rows, int n_columns) {
    if (f.column_step == 1) {
        int length = round_up(n_columns, LANES);
        int step = packed_length(length);
        for (int i = 0; i < n_rows; i++)
            pack_row(p->factors + i * step, f.values + i * f.row_step, length);
        return (factors){p->factors, step, 1};
    }
    int length = round_up(n_rows, LANES);
    for (int j = 0; j < n_columns; j += 2) {
        const float *column = f.values + j * f.column_step;
        pack_two_rows(p->factors + j / 2 * length, column,
                      j + 1 < n_columns ? column + f.column_step : NULL, length);
    }
    return (factors){p->factors, 1, length};
}

static void packed_add_product(const packing *p, float *const *out, int n_out, factors f,
                               float *const *in, int n_in, int length, prefetcher *ahead) {
    f = pack_factors(p, f, n_out, n_in);
    for (int at = 0, width; at < length; at += width * LANES) {
        width = strip_width(at, length);
        for (int j = 0; j < n_in; j += 2)
            pack_two_rows(p->strip[j / 2], in[j] + at, j + 1 < n_in ? in[j + 1] + at : NULL,
                          width * LANES);
        add_strip(out, n_out, f, p->strip, (n_in + 1) / 2, at, width, ahead, true);
    }
}

#endif
