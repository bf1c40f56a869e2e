/* A vector for any word: the mean of the rows of its character n-grams. */
#ifndef FS_SUBWORDS_H
#define FS_SUBWORDS_H

#include "ngrams.h"

typedef struct {
    fs_ngram_lengths lengths;
    const float *matrix; /* [n_rows][dim] */
    int64_t n_rows;
    int dim;

    /* Without these, every n-gram is known, and its row is its hash modulo n_rows. */
    const uint32_t *hashes; /* rising */
    const int32_t *rows;    /* one for each hash */
    const int64_t *starts;  /* where the hashes begin that have each value of `hash >> shift` */
    int shift;
} fs_subwords;

/* Writes the mean of a word's known n-grams, or zeros, and returns their number. */
int64_t fs_subword_vector(const fs_subwords *, const uint8_t *word, size_t length, float *vector);

#endif
