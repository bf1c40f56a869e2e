/* Classifies raw text in one pass: tokenize, look up, add the word's row, softmax. */
#ifndef FS_PREDICTOR_H
#define FS_PREDICTOR_H

#include "vocabulary.h"

typedef struct {
    fs_vocabulary words;
    const uint8_t *scopes;  /* of negation, or NULL */
    const float *table;     /* [1 + ids][width]; row 0 is for unknown words */
    const float *last_step; /* [n_classes][width], or NULL if the table holds logits already */
    const float *intercept; /* [n_classes] */
    int width, n_classes;
    bool mean_pooling;
} fs_predictor;

/* `sums` has room for the table's width. */
void fs_predict(const fs_predictor *, fs_tokenizer text, uint8_t *token, double *sums,
                double *probabilities);

#endif
