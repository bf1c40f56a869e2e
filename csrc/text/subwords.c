#include "subwords.h"

#include <string.h>

enum { BATCH = 64 }; /* n-grams that are looked up together, so that their cache misses overlap */

/* -1 if the n-gram is unknown. */
static int64_t row_of(const fs_subwords *subwords, uint32_t hash) {
    if (!subwords->starts) return hash % subwords->n_rows;
    int64_t low = subwords->starts[hash >> subwords->shift];
    int64_t high = subwords->starts[(hash >> subwords->shift) + 1];
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (subwords->hashes[middle] == hash) return subwords->rows[middle];
        if (subwords->hashes[middle] < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

/* Returns how many of the n-grams are known. */
static int64_t add_rows(const fs_subwords *subwords, const uint32_t *hashes, size_t n_hashes,
                        float *restrict sum) {
    const float *rows[BATCH + FS_MAX_NGRAM];
    int64_t n_known = 0;
    for (size_t i = 0; i < n_hashes; i++) {
        int64_t row = row_of(subwords, hashes[i]);
        if (row < 0) continue;
        rows[n_known] = subwords->matrix + row * subwords->dim;
        __builtin_prefetch(rows[n_known++]);
    }
    for (int64_t i = 0; i < n_known; i++)
        for (int j = 0, dim = subwords->dim; j < dim; j++) sum[j] += rows[i][j];
    return n_known;
}

int64_t fs_subword_vector(const fs_subwords *subwords, const uint8_t *word, size_t length,
                          float *vector) {
    uint32_t hashes[BATCH + FS_MAX_NGRAM];
    size_t n_hashes = 0;
    int64_t n_known = 0;
    memset(vector, 0, (size_t)subwords->dim * sizeof *vector);
    for (size_t start = 0; start <= length; start++) {
        n_hashes += fs_hash_ngrams_at(subwords->lengths, word, length, start, hashes + n_hashes);
        if (n_hashes < BATCH && start < length) continue;
        n_known += add_rows(subwords, hashes, n_hashes, vector);
        n_hashes = 0;
    }
    float share = n_known ? 1.0f / (float)n_known : 0.0f;
    for (int j = 0; j < subwords->dim; j++) vector[j] *= share;
    return n_known;
}
