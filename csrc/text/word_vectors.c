#include "word_vectors.h"

void fs_mean_vectors(const fs_word_vectors *vectors, fs_tokens *run, int n_texts, double *sum,
                     float *means) {
    int dim = vectors->dim;
    fs_look_up_words(run, &vectors->words);
    for (int text = 0; text < n_texts; text++, means += dim) {
        int64_t n_vectors = 0;
        memset(sum, 0, (size_t)dim * sizeof *sum);
        for (int64_t i = run->offsets[text]; i < run->offsets[text + 1]; i++) {
            fs_type type = run->types[run->tokens[i]];
            const uint8_t *word = fs_bytes_of(run, run->tokens[i]);
            const float *vector = fs_word_vector(vectors, type.word, word, type.length, means);
            if (!vector) continue;
            for (int j = 0; j < dim; j++) sum[j] += vector[j];
            n_vectors++;
        }
        double share = n_vectors ? 1.0 / (double)n_vectors : 0.0;
        for (int j = 0; j < dim; j++) means[j] = (float)(sum[j] * share);
    }
}
