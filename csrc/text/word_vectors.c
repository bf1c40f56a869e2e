#include "word_vectors.h"

#include "reader.h"

/* The longest word that two or more Chinese or Japanese characters spell, from token `*at` on. If
 * there is one, `*at` moves to its last character. */
static const float *joined_vector(const fs_word_vectors *joined, const fs_tokens *run, int64_t *at,
                                  int64_t end) {
    enum { MOST_CHARACTERS = 8 };
    uint8_t word[4 * MOST_CHARACTERS + FS_WORD_SLACK] = {0};
    const float *vector = NULL;
    size_t length = 0;
    for (int64_t first = *at, i = first; i < end && i < first + MOST_CHARACTERS; i++) {
        const uint8_t *token = fs_bytes_of(&run->types, run->tokens[i]);
        const fs_text text = {token, token + run->types.each[run->tokens[i]].length,
                              FS_RULES_VERSION};
        fs_char c = fs_read_in(token, &text);
        if (!fs_stands_alone(c, &text) || c.next != text.end || c.next - token > 4) break;
        memcpy(word + length, token, (size_t)(c.next - token));
        length += (size_t)(c.next - token);
        int32_t id = i > first ? fs_find_word(&joined->words, word, length) : -1;
        if (id >= 0) vector = joined->matrix + (ptrdiff_t)id * joined->dim, *at = i;
    }
    return vector;
}

void fs_mean_vectors(const fs_word_vectors *vectors, const fs_word_vectors *joined, fs_tokens *run,
                     int n_texts, double *sum, float *means) {
    int dim = vectors->dim;
    fs_look_up_words(&run->types, &vectors->words);
    for (int text = 0; text < n_texts; text++, means += dim) {
        int64_t n_vectors = 0;
        memset(sum, 0, (size_t)dim * sizeof *sum);
        for (int64_t i = run->offsets[text]; i < run->offsets[text + 1]; i++) {
            fs_type type = run->types.each[run->tokens[i]];
            const uint8_t *word = fs_bytes_of(&run->types, run->tokens[i]);
            const float *vector = NULL;
            if (joined && *word >= 0xE3)
                vector = joined_vector(joined, run, &i, run->offsets[text + 1]);
            if (!vector) vector = fs_word_vector(vectors, type.word, word, type.length, means);
            if (!vector) continue;
            for (int j = 0; j < dim; j++) sum[j] += vector[j];
            n_vectors++;
        }
        double share = n_vectors ? 1.0 / (double)n_vectors : 0.0;
        for (int j = 0; j < dim; j++) means[j] = (float)(sum[j] * share);
    }
}
