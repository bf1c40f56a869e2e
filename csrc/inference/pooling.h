/* Pools rows into logits, with vectors of LANES floats. Each instruction set's file includes this
 * once, and names the result ADD_LOGITS. Sums of rows are in double precision, in the text's order.
 */
#include "../kernels/vector.h"
#include "table.h"

enum { NARROW = 4 }; /* columns: so few have a loop of their source, with each sum in a register */
enum { CACHE_LINE = 64 };
enum { NARROW_ROWS_AHEAD = 96, WIDE_ROWS_AHEAD = 8, MOST_BYTES_AHEAD = 2048 };
enum { STRIP = LANES == 16 ? 6 : 4 }; /* vectors of a window's units that stay in registers */

typedef int8_t byte_lanes __attribute__((vector_size(LANES), aligned(1)));
typedef float half_vec __attribute__((vector_size(2 * LANES), aligned(4)));
typedef double double_vec __attribute__((vector_size(4 * LANES), aligned(8)));

/* A text's ids. Those of the next texts follow, up to `end_of_run`, and are worth prefetching. */
typedef struct {
    const int32_t *ids;
    const int32_t *end;
    const int32_t *end_of_run;
    int64_t n_left_out; /* ids that only count towards a mean */
} span;

typedef struct {
    const void *values;
    float scale;
} row;

INLINE const char *address_of(const fs_block *block, int width, bool is_bytes, int32_t id) {
    ptrdiff_t stride = is_bytes ? width + 1 : width * (ptrdiff_t)sizeof(float);
    return (const char *)block->values + ((ptrdiff_t)id + 1) * stride;
}

INLINE row row_of(const fs_block *block, int width, bool is_bytes, int32_t id) {
    const char *values = address_of(block, width, is_bytes, id);
    return (row){values, is_bytes ? block->scales[(uint8_t)values[width]] : 1};
}

INLINE float value_at(row source, bool is_bytes, int j) {
    return is_bytes ? ((const int8_t *)source.values)[j] * source.scale
                    : ((const float *)source.values)[j];
}

INLINE vec values_at(row source, bool is_bytes, int j) {
    if (!is_bytes) return load((const float *)source.values + j);
    const int8_t *bytes = (const int8_t *)source.values + j;
#if LANES == 16
    ivec whole = (ivec)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)bytes));
#elif LANES == 8
    ivec whole = (ivec)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)bytes));
#else
    ivec whole = __builtin_convertvector(*(const byte_lanes *)bytes, ivec);
#endif
    return __builtin_convertvector(whole, vec) * source.scale;
}

INLINE void prefetch_row(const fs_block *block, bool is_bytes, const int32_t *id, span text) {
    if (text.end_of_run - id <= WIDE_ROWS_AHEAD) return;
    const char *first = address_of(block, block->width, is_bytes, id[WIDE_ROWS_AHEAD]);
    int n_bytes = min_int(is_bytes ? block->width + 1 : 4 * block->width, MOST_BYTES_AHEAD);
    for (int at = 0; at < n_bytes; at += CACHE_LINE) __builtin_prefetch(first + at);
    __builtin_prefetch(first + n_bytes - 1);
}

INLINE void sum_narrow_rows(const fs_block *block, int width, bool is_bytes, span text,
                            double *out) {
    double sums[NARROW] = {0};
    for (const int32_t *id = text.ids; id < text.end; id++) {
        if (text.end_of_run - id > NARROW_ROWS_AHEAD)
            __builtin_prefetch(address_of(block, width, is_bytes, id[NARROW_ROWS_AHEAD]));
        row source = row_of(block, width, is_bytes, *id);
        for (int j = 0; j < width; j++) sums[j] += value_at(source, is_bytes, j);
    }
    for (int j = 0; j < width; j++) out[j] = sums[j];
}

/* One vector of columns, from `first` on. */
INLINE void sum_strip(const fs_block *block, bool is_bytes, span text, int first, double *out) {
    double_vec sums[2] = {{0}};
    for (const int32_t *id = text.ids; id < text.end; id++) {
        if (first == 0) prefetch_row(block, is_bytes, id, text);
        union {
            vec whole;
            half_vec halves[2];
        } values = {values_at(row_of(block, block->width, is_bytes, *id), is_bytes, first)};
        sums[0] += __builtin_convertvector(values.halves[0], double_vec);
        sums[1] += __builtin_convertvector(values.halves[1], double_vec);
    }
    memcpy(out + first, sums, sizeof sums);
}

INLINE void sum_dense_rows(const fs_block *block, bool is_bytes, span text, double *restrict sums) {
    int width = block->width;
    switch (width) {
    case 1: sum_narrow_rows(block, 1, is_bytes, text, sums); return;
    case 2: sum_narrow_rows(block, 2, is_bytes, text, sums); return;
    case 3: sum_narrow_rows(block, 3, is_bytes, text, sums); return;
    case 4: sum_narrow_rows(block, 4, is_bytes, text, sums); return;
    }
    if (LANES <= width && width <= 8 * LANES) { /* the last strip may overlap the one before */
        for (int j = 0; j < width; j += LANES)
            sum_strip(block, is_bytes, text, min_int(j, width - LANES), sums);
        return;
    }
    memset(sums, 0, (size_t)width * sizeof *sums);
    for (const int32_t *id = text.ids; id < text.end; id++) {
        prefetch_row(block, is_bytes, id, text);
        row source = row_of(block, width, is_bytes, *id);
        for (int j = 0; j < width; j++) sums[j] += value_at(source, is_bytes, j);
    }
}

static void sum_sparse_rows(const fs_block *block, span text, double *restrict sums) {
    const float *values = block->values;
    memset(sums, 0, (size_t)block->width * sizeof *sums);
    for (const int32_t *id = text.ids; id < text.end; id++) {
        if (text.end_of_run - id > 2 * WIDE_ROWS_AHEAD) {
            __builtin_prefetch(block->starts + id[2 * WIDE_ROWS_AHEAD] + 1);
            __builtin_prefetch(block->columns + block->starts[id[WIDE_ROWS_AHEAD] + 1]);
            __builtin_prefetch(values + block->starts[id[WIDE_ROWS_AHEAD] + 1]);
        }
        const int64_t *ends = block->starts + *id + 1;
        for (int64_t at = ends[0]; at < ends[1]; at++) sums[block->columns[at]] += values[at];
    }
}

INLINE vec max_vec(vec a, vec b) {
#if LANES == 16
    return _mm512_max_ps(a, b);
#elif LANES == 8
    return _mm256_max_ps(a, b);
#else
    return choose(a > b, a, b);
#endif
}

/* For `n_vectors` of units from `first` on. Each row is read once: its thirds go to the windows
 * after it, around it and before it, and that last one is then whole. */
INLINE void pool_strip(const fs_block *block, bool is_bytes, span text, int first, int n_vectors,
                       double *pooled) {
    int n_units = block->width / 3;
    vec around[STRIP];
    vec after[STRIP];
    vec largest[STRIP];
    vec sums[STRIP];
    UNROLL
    for (int v = 0; v < n_vectors; v++) {
        around[v] = splat(-INFINITY); /* no window is around the place before the text */
        after[v] = largest[v] = sums[v] = splat(0);
    }
    for (const int32_t *id = text.ids; id < text.end; id++) {
        if (first == 0) prefetch_row(block, is_bytes, id, text);
        row source = row_of(block, block->width, is_bytes, *id);
        UNROLL
        for (int v = 0; v < n_vectors; v++) {
            int j = first + v * LANES;
            vec whole = max_vec(around[v] + values_at(source, is_bytes, 2 * n_units + j), splat(0));
            sums[v] += whole;
            largest[v] = max_vec(whole, largest[v]);
            around[v] = after[v] + values_at(source, is_bytes, n_units + j);
            after[v] = values_at(source, is_bytes, j);
        }
    }
    float results[2][STRIP * LANES];
    UNROLL
    for (int v = 0; v < n_vectors; v++) {
        vec last = max_vec(around[v], splat(0));
        store(results[0] + v * LANES, max_vec(last, largest[v]));
        store(results[1] + v * LANES, sums[v] + last);
    }
    double share = text.end > text.ids ? 1 / (double)(text.end - text.ids) : 0;
    for (int j = 0; j < n_vectors * LANES; j++) {
        pooled[first + j] = results[0][j];
        pooled[n_units + first + j] = results[1][j] * share;
    }
}

INLINE void pool_one_unit(const fs_block *block, bool is_bytes, span text, int j, double *pooled) {
    int n_units = block->width / 3;
    float around = -INFINITY;
    float after = 0;
    float largest = 0;
    float sum = 0;
    for (const int32_t *id = text.ids; id < text.end; id++) {
        row source = row_of(block, block->width, is_bytes, *id);
        float whole = max_float(around + value_at(source, is_bytes, 2 * n_units + j), 0);
        sum += whole;
        largest = max_float(whole, largest);
        around = after + value_at(source, is_bytes, n_units + j);
        after = value_at(source, is_bytes, j);
    }
    pooled[j] = max_float(around, largest);
    sum += max_float(around, 0);
    pooled[n_units + j] = text.end > text.ids ? sum / (double)(text.end - text.ids) : 0;
}

INLINE void pool_windows(const fs_block *block, bool is_bytes, span text, double *pooled) {
    int n_units = block->width / 3;
    int j = 0;
    for (; j + STRIP * LANES <= n_units; j += STRIP * LANES)
        pool_strip(block, is_bytes, text, j, STRIP, pooled);
    for (; j + LANES <= n_units; j += LANES) pool_strip(block, is_bytes, text, j, 1, pooled);
    for (; j < n_units; j++) pool_one_unit(block, is_bytes, text, j, pooled);
}

/* Returns the factor by which `pooled` must still be multiplied. */
INLINE double pool(const fs_block *block, bool is_bytes, span text, double *pooled) {
    if (block->pooling == FS_WINDOW) {
        pool_windows(block, is_bytes, text, pooled);
        return 1;
    }
    if (block->row_type == FS_SPARSE)
        sum_sparse_rows(block, text, pooled);
    else
        sum_dense_rows(block, is_bytes, text, pooled);
    if (block->pooling == FS_UNIT_LENGTH)
        return pooled[block->n_pooled] > 0 ? 1 / sqrt(pooled[block->n_pooled]) : 0;
    int64_t n_ids = text.end - text.ids + text.n_left_out;
    return block->pooling == FS_MEAN && n_ids ? 1 / (double)n_ids : 1;
}

INLINE double dot(const double *inputs, const float *weights, int n) {
    enum { STEP = LANES / 2 };
    double_vec sums[2] = {{0}};
    int j = 0;
    for (; j + 2 * STEP <= n; j += 2 * STEP) UNROLL
    for (int i = 0; i < 2; i++)
        sums[i] += *(const double_vec *)(inputs + j + i * STEP) *
                   __builtin_convertvector(*(const half_vec *)(weights + j + i * STEP), double_vec);
    double total = 0;
    for (int i = 0; i < STEP; i++) total += sums[0][i] + sums[1][i];
    for (; j < n; j++) total += inputs[j] * weights[j];
    return total;
}

INLINE void add_pooled(const fs_block *block, const double *pooled, double scale, int n_classes,
                       double *restrict logits) {
    int n_pooled = block->n_pooled;
    if (!block->output_layer) {
        for (int k = 0; k < n_classes; k++) logits[k] += scale * pooled[k];
    } else if (n_classes < n_pooled) {
        for (ptrdiff_t k = 0; k < n_classes; k++)
            logits[k] += scale * dot(pooled, block->output_layer + k * n_pooled, n_pooled);
    } else {
        for (ptrdiff_t j = 0; j < n_pooled; j++) {
            const float *weights = block->output_layer + j * n_classes;
            double input = scale * pooled[j];
            for (int k = 0; k < n_classes; k++) logits[k] += input * weights[k];
        }
    }
}

void ADD_LOGITS(const fs_block *block, const fs_feature_list *list, int n_texts, int n_classes,
                double *pooled, double *logits) {
    for (int i = 0; i < n_texts; i++, logits += n_classes) {
        const int32_t *ids = list->ids;
        span text = {ids + list->offsets[i], ids + list->offsets[i + 1], ids + list->n_ids,
                     list->n_left_out[i]};
        double scale = block->row_type == FS_BYTES ? pool(block, true, text, pooled)
                                                   : pool(block, false, text, pooled);
        add_pooled(block, pooled, scale, n_classes, logits);
    }
}
