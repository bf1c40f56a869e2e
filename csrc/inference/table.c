#include "table.h"

#include <math.h>

enum { NARROW = 4 }; /* columns: so few have a loop of their own, with each sum in a register */
enum { UNITS_AT_ONCE = 96 };

void fs_free_scratch(fs_scratch *scratch) {
    fs_free_tokens(&scratch->text);
    fs_free_feature_list(&scratch->list);
    free(scratch->pooled.data);
    *scratch = (fs_scratch){0};
}

static inline const float *row_of(const fs_block *block, fs_feature feature) {
    return block->values + ((ptrdiff_t)feature.id + 1) * block->width;
}

static inline void sum_narrow_rows(const float *values, int width, const fs_feature *features,
                                   int64_t n, double *out) {
    double sums[NARROW] = {0};
    for (int64_t i = 0; i < n; i++)
        for (int j = 0; j < width; j++)
            sums[j] += values[((ptrdiff_t)features[i].id + 1) * width + j];
    for (int j = 0; j < width; j++) out[j] = sums[j];
}

static void sum_rows(const fs_block *block, const fs_feature *features, int64_t n,
                     double *restrict sums) {
    switch (block->starts ? 0 : block->width) {
    case 2: sum_narrow_rows(block->values, 2, features, n, sums); return;
    case 3: sum_narrow_rows(block->values, 3, features, n, sums); return;
    case 4: sum_narrow_rows(block->values, 4, features, n, sums); return;
    }
    memset(sums, 0, (size_t)block->width * sizeof *sums);
    for (int64_t i = 0; i < n; i++) {
        if (block->starts) {
            const int64_t *span = block->starts + features[i].id + 1;
            for (int64_t at = span[0]; at < span[1]; at++)
                sums[block->columns[at]] += block->values[at];
        } else {
            const float *row = row_of(block, features[i]);
            for (int j = 0; j < block->width; j++) sums[j] += row[j];
        }
    }
}

/* For the units from `first` on, up to UNITS_AT_ONCE of them. */
static void pool_windows(const fs_block *block, const fs_feature *features, int64_t n, int first,
                         double *pooled) {
    static const float past_the_edge[UNITS_AT_ONCE];
    int n_units = block->width / 3;
    int count = n_units - first < UNITS_AT_ONCE ? n_units - first : UNITS_AT_ONCE;
    float largest[UNITS_AT_ONCE] = {0};
    float sums[UNITS_AT_ONCE] = {0};
    for (int64_t i = 0; i < n; i++) {
        const float *before = i ? row_of(block, features[i - 1]) + first : past_the_edge;
        const float *own = row_of(block, features[i]) + n_units + first;
        const float *after =
            i + 1 < n ? row_of(block, features[i + 1]) + 2 * n_units + first : past_the_edge;
        for (int j = 0; j < count; j++) {
            float input = before[j] + own[j] + after[j];
            sums[j] += input > 0 ? input : 0;
            largest[j] = input > largest[j] ? input : largest[j];
        }
    }
    for (int j = 0; j < count; j++) {
        pooled[first + j] = largest[j];
        pooled[n_units + first + j] = n ? sums[j] / (double)n : 0;
    }
}

/* Returns the factor by which `pooled` must still be multiplied. */
static double pool(const fs_block *block, const fs_feature *features, int64_t n, double *pooled) {
    if (block->pooling == FS_WINDOW) {
        for (int first = 0; first < block->width / 3; first += UNITS_AT_ONCE)
            pool_windows(block, features, n, first, pooled);
        return 1;
    }
    sum_rows(block, features, n, pooled);
    if (block->pooling == FS_UNIT_LENGTH)
        return pooled[block->n_pooled] > 0 ? 1 / sqrt(pooled[block->n_pooled]) : 0;
    return block->pooling == FS_MEAN && n ? 1 / (double)n : 1;
}

bool fs_logits(const fs_table *table, fs_scratch *scratch, double *restrict logits) {
    int n_classes = table->n_classes;
    for (int k = 0; k < n_classes; k++) logits[k] = table->intercept[k];
    for (fs_block *block = table->blocks; block < table->blocks + table->n_blocks; block++) {
        double *pooled = fs_reserve(&scratch->pooled, (size_t)block->width * sizeof *pooled);
        if (!pooled || !fs_find_features(&block->features, &scratch->text, &scratch->list))
            return false;
        double scale = pool(block, scratch->list.features, scratch->list.n_features, pooled);
        if (!block->last_step)
            for (int k = 0; k < n_classes; k++) logits[k] += scale * pooled[k];
        for (int j = 0; block->last_step && j < block->n_pooled; j++) {
            const float *weights = block->last_step + (ptrdiff_t)j * n_classes;
            double input = scale * pooled[j];
            for (int k = 0; k < n_classes; k++) logits[k] += input * weights[k];
        }
    }
    return true;
}
