/* The tables that embedding training starts from. */
#include <string.h>

#include "kernels.h"
#include "random.h"

void fs_start_rows(const fs_embedding *model, int dim, int32_t first, int32_t last) {
    uint64_t key = random_at(model->seed, STARTING_ROWS_STREAM);
    size_t stride = (size_t)model->stride, block = stride * (size_t)model->n_slots;
    for (size_t word = (size_t)first; word < (size_t)last; word++) {
        float *row = model->input + word * stride;
        for (size_t i = 0; i < (size_t)dim; i++)
            row[i] = ((float)(random_at(key, word * stride + i) >> 40) * 0x1p-24f - 0.5f) / (float)dim;
        /* Zero already, but the first write decides which memory node holds a page. */
        memset(model->output + word * block, 0, block * sizeof(float));
    }
}

static int32_t next_heavy(const double *weights, int32_t from, int32_t n) {
    while (from < n && weights[from] <= 1) from++;
    return from;
}

void fs_build_alias(double *weights, int32_t n, fs_alias *table) {
    for (int32_t i = 0; i < n; i++) table[i] = (fs_alias){0, i};
    int32_t heavy = next_heavy(weights, 0, n);
    for (int32_t scan = 0; scan < n; scan++) {
        /* A heavy word that filling makes light, behind the scan, is filled at once in its turn. */
        for (int32_t light = scan; light <= scan && heavy < n && weights[light] < 1;) {
            table[light] = (fs_alias){(uint32_t)(weights[light] * 0x1p32), heavy};
            weights[heavy] -= 1 - weights[light];
            weights[light] = 1;
            light = heavy;
            heavy = next_heavy(weights, heavy, n);
        }
    }
}
