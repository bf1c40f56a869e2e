/* The vector of a word, known or not, and of a text. */
#ifndef FS_WORD_VECTORS_H
#define FS_WORD_VECTORS_H

#include "subwords.h"
#include "tokens.h"

typedef struct {
    fs_vocabulary words;
    const float *matrix; /* [words][dim] */
    int dim;
    const fs_subwords *subwords; /* or NULL */
} fs_word_vectors;

/* Row `id` or, if that is -1, what the word's sub-words make in `room`. NULL if it has neither. */
static inline const float *fs_word_vector(const fs_word_vectors *vectors, int32_t id,
                                          const uint8_t *word, size_t length, float *room) {
    if (id >= 0) return vectors->matrix + (ptrdiff_t)id * vectors->dim;
    if (!vectors->subwords) return NULL;
    return fs_subword_vector(vectors->subwords, word, length, room) ? room : NULL;
}

/* Writes for each text of a run the mean of the vectors that its tokens have, or zeros. `sum` is
 * room for one row.
 * Characters that spell a word of `joined`, unless that is NULL, count as that one word. */
void fs_mean_vectors(const fs_word_vectors *, const fs_word_vectors *joined, fs_tokens *run,
                     int n_texts, double *sum, float *means);

#endif
