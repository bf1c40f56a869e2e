/* Pools windows of whole numbers, in vectors of WIDE_BYTES. A lane is one byte, or two if
 * `is_long`. */
#include "../kernels/vector.h"
#include "loops.h"

typedef int8_t int8_lanes __attribute__((vector_size(WIDE_BYTES)));
typedef int16_t int16_lanes __attribute__((vector_size(WIDE_BYTES)));
typedef uint16_t uint16_lanes __attribute__((vector_size(WIDE_BYTES)));
typedef uint32_t uint32_lanes __attribute__((vector_size(WIDE_BYTES)));

/* A strip's maxima and sums stay in registers, and so many windows cannot overflow those. */
enum { STRIP = 3, WINDOWS_AT_ONCE = 512 };

INLINE wide add_lanes(wide a, wide b, int lane_bytes) {
    if (lane_bytes == 4) return (wide)((uint32_lanes)a + (uint32_lanes)b);
    return lane_bytes == 2 ? (wide)((uint16_lanes)a + (uint16_lanes)b) : a + b;
}

INLINE wide max_lanes(wide a, wide b, bool is_long) {
#if WIDE_BYTES == 32
    return (wide)(is_long ? _mm256_max_epi16((__m256i)a, (__m256i)b)
                          : _mm256_max_epi8((__m256i)a, (__m256i)b));
#else
    wide is_a =
        is_long ? (wide)((int16_lanes)a > (int16_lanes)b) : (wide)((int8_lanes)a > (int8_lanes)b);
    return (a & is_a) | (b & ~is_a);
#endif
}

/* Lanes are summed in pairs, as one of twice the width, and the odd ones by themselves too. */
typedef struct {
    wide largest;
    wide pairs;
    wide odd;
} unit_lanes;

INLINE void spill(unit_lanes units, bool is_long, float *restrict largest, double *restrict sums) {
    union {
        wide vectors[2];
        int8_t bytes[WIDE_BYTES];
        uint16_t shorts[WIDE_BYTES];
        int32_t ints[WIDE_BYTES / 2];
    } most = {{units.largest}}, total;
    if (is_long) {
        uint32_lanes odd = (uint32_lanes)units.odd, even = (uint32_lanes)units.pairs - (odd << 16);
        for (int j = 0; j < WIDE_BYTES / 4; j++)
            total.ints[2 * j] = (int32_t)even[j], total.ints[2 * j + 1] = (int32_t)odd[j];
    } else {
        uint16_lanes odd = (uint16_lanes)units.odd, even = (uint16_lanes)units.pairs - (odd << 8);
        for (int j = 0; j < WIDE_BYTES / 2; j++)
            total.shorts[2 * j] = even[j], total.shorts[2 * j + 1] = odd[j];
    }
    for (int j = 0; j < WIDE_BYTES >> is_long; j++) {
        largest[j] = max_float(is_long ? (float)most.shorts[j] : most.bytes[j], largest[j]);
        sums[j] += is_long ? total.ints[j] : total.shorts[j];
    }
}

/* For `n_vectors` from byte `first` of each third on. */
INLINE void pool_strip(const void *const *rows, ptrdiff_t n_windows, ptrdiff_t third,
                       ptrdiff_t first, int n_vectors, bool is_long, float *largest, double *sums) {
    unit_lanes units[STRIP] = {0};
    int lane_bytes = 1 + is_long;
    for (ptrdiff_t i = 0; i < n_windows; i++) {
        const uint8_t *ahead = rows[i + FS_ROWS_AHEAD];
        UNROLL
        for (int at = 0; at < 3 * n_vectors * WIDE_BYTES; at += FS_CACHE_LINE)
            __builtin_prefetch(ahead + 3 * first + at);
        const uint8_t *before = (const uint8_t *)rows[i] + first;
        const uint8_t *middle = (const uint8_t *)rows[i + 1] + first + third;
        const uint8_t *after = (const uint8_t *)rows[i + 2] + first + 2 * third;
        UNROLL
        for (int v = 0, at = 0; v < n_vectors; v++, at += WIDE_BYTES) {
            wide unit = add_lanes(load_wide(before + at), load_wide(middle + at), lane_bytes);
            unit =
                max_lanes(add_lanes(unit, load_wide(after + at), lane_bytes), (wide){0}, is_long);
            wide odd = is_long ? (wide)((uint32_lanes)unit >> 16) : (wide)((uint16_lanes)unit >> 8);
            units[v].largest = max_lanes(units[v].largest, unit, is_long);
            units[v].pairs = add_lanes(units[v].pairs, unit, 2 * lane_bytes);
            units[v].odd = add_lanes(units[v].odd, odd, 2 * lane_bytes);
        }
    }
    UNROLL
    for (int v = 0; v < n_vectors; v++) {
        ptrdiff_t j = (first + v * WIDE_BYTES) >> is_long;
        spill(units[v], is_long, largest + j, sums + j);
    }
}

INLINE void pool_strips(const void *const *rows, ptrdiff_t n_windows, ptrdiff_t third, bool is_long,
                        float *largest, double *sums) {
    ptrdiff_t at = 0;
    for (; at + STRIP * WIDE_BYTES <= third; at += STRIP * WIDE_BYTES)
        pool_strip(rows, n_windows, third, at, STRIP, is_long, largest, sums);
    if (third - at == 2 * WIDE_BYTES)
        pool_strip(rows, n_windows, third, at, 2, is_long, largest, sums);
    if (third - at == WIDE_BYTES) pool_strip(rows, n_windows, third, at, 1, is_long, largest, sums);
}

static void pool_windows(const fs_matrix *matrix, const void *const *rows, ptrdiff_t n_windows,
                         float *largest, double *sums) {
    ptrdiff_t third = fs_row_bytes(matrix) / 3;
    for (ptrdiff_t at = 0; at < n_windows; at += WINDOWS_AT_ONCE) {
        ptrdiff_t n = n_windows - at < WINDOWS_AT_ONCE ? n_windows - at : WINDOWS_AT_ONCE;
        if (matrix->type == FS_INT16)
            pool_strips(rows + at, n, third, true, largest, sums);
        else
            pool_strips(rows + at, n, third, false, largest, sums);
    }
}
