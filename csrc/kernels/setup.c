/* The matrices and the alias table that embedding training starts from. */
#include <math.h>

#include "kernels.h"
#include "random.h"

void fs_start_rows(const fs_embedding *model, float shared, uint16_t output_value, int32_t first,
                   int32_t last) {
    int dim = model->dim;
    uint64_t key = random_at(model->seed, STARTING_ROWS_STREAM);
    size_t stride = (size_t)model->stride;
    size_t n_slots = (size_t)model->n_slots;
    for (size_t word = (size_t)first; word < (size_t)last; word++) {
        float *input = model->input + word * stride;
        for (int i = 0; i < dim; i++) {
            float uniform = (float)(random_at(key, word * stride + (size_t)i) >> 40) * 0x1p-24f;
            input[i] = shared + (uniform - 0.5f) / (float)dim;
        }
        /* Even zeros are written: the first write decides which memory node holds a page. */
        for (size_t slot = 0; word < (size_t)model->n_words && slot < n_slots; slot++) {
            uint16_t *output = (uint16_t *)model->output + (word * n_slots + slot) * stride;
            for (int i = 0; i < dim; i++) output[i] = output_value;
        }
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
