/* Sums of rows, and the output layer, with vectors of LANES floats. */
#include "../kernels/vector.h"
#include "loops.h"

enum { MOST_QUADS = 4, MOST_VECTORS = 8, WIDE_ROWS_AHEAD = 6, MOST_BYTES_AHEAD = 1024 };

typedef float quad __attribute__((vector_size(16)));
typedef int32_t int_quad __attribute__((vector_size(16)));
typedef int8_t byte_quad __attribute__((vector_size(4)));
typedef int8_t byte_lanes __attribute__((vector_size(LANES), aligned(1)));

/* Each loop is compiled for floats, and for scaled bytes if `is_bytes`. */
typedef struct {
    const void *const *places;
    ptrdiff_t offset; /* from each of those to its row */
    int width;
    const float *scales;
} row_list;

typedef struct {
    const char *values;
    float scale;
} row;

INLINE row row_at(bool is_bytes, row_list list, ptrdiff_t i) {
    const char *values = (const char *)list.places[i] + list.offset;
    return (row){values, is_bytes ? list.scales[(uint8_t)values[list.width]] : 1};
}

/* One, two or four of them, and zeros. */
INLINE quad some_floats(const void *p, int n) {
    typedef double pair __attribute__((vector_size(16)));
    quad four;
    double two;
    float one;
    if (n == 4) return memcpy(&four, p, sizeof four), four;
    if (n == 2) return memcpy(&two, p, sizeof two), (quad)(pair){two};
    return memcpy(&one, p, sizeof one), (quad){one};
}

INLINE quad add_quad(quad sums, bool is_bytes, row source, int j, int n) {
    if (!is_bytes) return sums + some_floats(source.values + 4 * j, n);
    int32_t bytes = 0;
    memcpy(&bytes, source.values + j, (size_t)n);
#if LANES >= 8
    int_quad whole = (int_quad)_mm_cvtepi8_epi32(_mm_cvtsi32_si128(bytes));
#else
    int_quad whole = __builtin_convertvector((byte_quad)bytes, int_quad);
#endif
    return sums + __builtin_convertvector(whole, quad) * source.scale;
}

INLINE vec add_vec(vec sums, bool is_bytes, row source, ptrdiff_t j) {
    if (!is_bytes) return sums + load((const float *)source.values + j);
#if LANES == 16
    ivec whole = (ivec)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)(source.values + j)));
#elif LANES == 8
    ivec whole = (ivec)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)(source.values + j)));
#else
    ivec whole = __builtin_convertvector(*(const byte_lanes *)(source.values + j), ivec);
#endif
    return sums + __builtin_convertvector(whole, vec) * source.scale;
}

/* In registers of `n_lanes` each. The last may overlap the one before, and so agrees with it. */
INLINE void add_narrow(float *sums, bool is_bytes, row_list list, ptrdiff_t n, int n_quads,
                       int n_lanes) {
    quad parts[MOST_QUADS];
    int starts[MOST_QUADS];
    UNROLL
    for (int q = 0; q < n_quads; q++) {
        starts[q] = q && q == n_quads - 1 ? list.width - n_lanes : q * n_lanes;
        parts[q] = some_floats(sums + starts[q], n_lanes);
    }
    for (ptrdiff_t i = 0; i < n; i++) {
        row source = row_at(is_bytes, list, i);
        UNROLL
        for (int q = 0; q < n_quads; q++)
            parts[q] = add_quad(parts[q], is_bytes, source, starts[q], n_lanes);
    }
    UNROLL
    for (int q = 0; q < n_quads; q++) memcpy(sums + starts[q], parts + q, 4 * (size_t)n_lanes);
}

/* The rest of a wide row, whose start was prefetched with those of the others. */
INLINE void prefetch_ahead(bool is_bytes, row_list list, ptrdiff_t i, ptrdiff_t n) {
    if (i + WIDE_ROWS_AHEAD >= n) return;
    int n_bytes = min_int(is_bytes ? list.width : 4 * list.width, MOST_BYTES_AHEAD);
    const char *ahead = (const char *)list.places[i + WIDE_ROWS_AHEAD] + list.offset;
    for (int at = FS_CACHE_LINE; at < n_bytes; at += FS_CACHE_LINE) __builtin_prefetch(ahead + at);
    __builtin_prefetch(ahead + n_bytes);
}

/* As `add_narrow`, in `n_vectors` whole vectors, of which any of the last may overlap. */
INLINE void add_in_vectors(float *sums, bool is_bytes, row_list list, ptrdiff_t n, int n_vectors) {
    vec parts[MOST_VECTORS];
    ptrdiff_t starts[MOST_VECTORS];
    UNROLL
    for (int v = 0; v < n_vectors; v++)
        parts[v] =
            load(sums + (starts[v] = 2 * v < n_vectors ? v * LANES
                                                       : min_int(v * LANES, list.width - LANES)));
    for (ptrdiff_t i = 0; i < n; i++) {
        row source = row_at(is_bytes, list, i);
        prefetch_ahead(is_bytes, list, i, n);
        UNROLL
        for (int v = 0; v < n_vectors; v++)
            parts[v] = add_vec(parts[v], is_bytes, source, starts[v]);
    }
    UNROLL
    for (int v = 0; v < n_vectors; v++) store(sums + starts[v], parts[v]);
}

/* Adds `n_rows` from the i-th on. `last` holds the last vector of columns, which may overlap. */
INLINE vec add_wide_rows(float *sums, vec last, bool is_bytes, row_list list, ptrdiff_t i,
                         ptrdiff_t n, int n_rows) {
    row sources[4];
    UNROLL
    for (int r = 0; r < n_rows; r++) {
        sources[r] = row_at(is_bytes, list, i + r);
        last = add_vec(last, is_bytes, sources[r], list.width - LANES);
        prefetch_ahead(is_bytes, list, i + r, n);
    }
    for (ptrdiff_t j = 0; j < list.width - LANES; j += LANES) {
        vec part = load(sums + j);
        UNROLL
        for (int r = 0; r < n_rows; r++) part = add_vec(part, is_bytes, sources[r], j);
        store(sums + j, part);
    }
    return last;
}

INLINE void add_dense(float *sums, bool is_bytes, row_list list, ptrdiff_t n) {
    int width = list.width;
    if (width == 1)
        add_narrow(sums, is_bytes, list, n, 1, 1);
    else if (width == 2)
        add_narrow(sums, is_bytes, list, n, 1, 2);
    else if (width == 3)
        add_narrow(sums, is_bytes, list, n, 2, 2);
    else if (width == 4)
        add_narrow(sums, is_bytes, list, n, 1, 4);
    else if (width <= 8)
        add_narrow(sums, is_bytes, list, n, 2, 4);
    else if (width <= 12)
        add_narrow(sums, is_bytes, list, n, 3, 4);
    else if (width <= 16)
        add_narrow(sums, is_bytes, list, n, 4, 4);
    else if (MOST_VECTORS / 2 * LANES < width && width <= MOST_VECTORS * LANES)
        add_in_vectors(sums, is_bytes, list, n, MOST_VECTORS);
    else {
        vec last = load(sums + width - LANES);
        ptrdiff_t i = 0;
        for (; i + 4 <= n; i += 4) last = add_wide_rows(sums, last, is_bytes, list, i, n, 4);
        for (; i < n; i++) last = add_wide_rows(sums, last, is_bytes, list, i, n, 1);
        store(sums + width - LANES, last);
    }
}

static void add_sparse(float *restrict sums, const fs_matrix *matrix, const void *const *rows,
                       ptrdiff_t n) {
    const float *values = matrix->values;
    for (ptrdiff_t i = 0; i < n; i++) {
        if (i + WIDE_ROWS_AHEAD < n) {
            int64_t ahead = *(const int64_t *)rows[i + WIDE_ROWS_AHEAD];
            __builtin_prefetch(matrix->columns + ahead);
            __builtin_prefetch(values + ahead);
        }
        const int64_t *ends = rows[i];
        for (int64_t at = ends[0]; at < ends[1]; at++) sums[matrix->columns[at]] += values[at];
    }
}

static void add_columns(float *sums, int n_columns, const void *const *summaries, ptrdiff_t offset,
                        ptrdiff_t n) {
    add_dense(sums, false, (row_list){summaries, offset, n_columns, NULL}, n);
}

static void add_rows(float *sums, const fs_matrix *matrix, const void *const *rows, ptrdiff_t n) {
    if (matrix->type == FS_FLOATS)
        add_columns(sums, matrix->width, rows, 0, n);
    else if (matrix->type == FS_SCALED_BYTES)
        add_dense(sums, true, (row_list){rows, 0, matrix->width, matrix->scales}, n);
    else
        add_sparse(sums, matrix, rows, n);
}

INLINE float dot(const float *a, const float *b, int n) {
    vec sums[2] = {{0}};
    int j = 0;
    for (; j + 2 * LANES <= n; j += 2 * LANES) {
        sums[0] += load(a + j) * load(b + j);
        sums[1] += load(a + j + LANES) * load(b + j + LANES);
    }
    float total = j ? sum_of(sums[0] + sums[1]) : 0;
    for (; j < n; j++) total += a[j] * b[j];
    return total;
}

/* For `n_vectors` of classes from `first` on, of which `n_done` have theirs already. */
INLINE void add_products(const fs_block *block, const float *pooled, double scale, int n_classes,
                         int first, int n_vectors, int n_done, double *restrict logits) {
    vec sums[4] = {{0}};
    for (ptrdiff_t j = 0; j < block->n_pooled; j++) UNROLL
    for (int v = 0; v < n_vectors; v++)
        sums[v] += pooled[j] * load(block->output_layer + j * n_classes + first + v * LANES);
    float products[4 * LANES];
    memcpy(products, sums, sizeof sums);
    for (int k = n_done; k < n_vectors * LANES; k++) logits[first + k] += scale * products[k];
}

static void add_logits(const fs_block *block, const float *pooled, double scale, int n_classes,
                       double *restrict logits) {
    int n_pooled = block->n_pooled;
    const float *layer = block->output_layer;
    int k = 0;
    if (!layer) {
        for (; k < n_classes; k++) logits[k] += scale * pooled[k];
    } else if (n_classes < n_pooled) {
        for (; k < n_classes; k++)
            logits[k] += scale * dot(pooled, layer + (ptrdiff_t)k * n_pooled, n_pooled);
    } else {
        for (; k + 4 * LANES <= n_classes; k += 4 * LANES)
            add_products(block, pooled, scale, n_classes, k, 4, 0, logits);
        for (; k + LANES <= n_classes; k += LANES)
            add_products(block, pooled, scale, n_classes, k, 1, 0, logits);
        if (k && k < n_classes) { /* the last vector overlaps the one before */
            int last = n_classes - LANES;
            add_products(block, pooled, scale, n_classes, last, 1, k - last, logits);
            return;
        }
        for (; k < n_classes; k++) {
            float product = 0;
            for (ptrdiff_t j = 0; j < n_pooled; j++)
                product += pooled[j] * layer[j * n_classes + k];
            logits[k] += scale * product;
        }
    }
}
