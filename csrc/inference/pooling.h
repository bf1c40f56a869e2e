/* Pools one block over a text, piece by piece. */
#ifndef FS_POOLING_H
#define FS_POOLING_H

#include "distinct.h"

typedef struct {
    int64_t start;
    int64_t end;
} fs_span;

/* One thread's, for one block; those of a table lie in a row. It starts out zeroed. */
typedef struct {
    const fs_block_fields *fields;
    fs_sum of_tokens; /* or a window's maxima and its sums */
    fs_sum of_ngrams; /* pairs, or fastText's n-grams of words */
    int64_t n_tokens;
    int n_negated;            /* tokens that are left in the scope that is open */
    bool has_ended;           /* as a line of fastText's does at its last token */
    fs_buffer word_hashes;    /* fastText's; it starts with those of the pieces before */
    ptrdiff_t n_carried;      /* of those */
    const void *last_rows[2]; /* of a window */
    const void *zeros;        /* a window's row outside the text */

    /* Of the run: those of the n-grams or of the windows, and which are each piece's. */
    fs_buffer rows;
    fs_span spans[FS_MOST_PIECES];
    int token_ends[FS_MOST_PIECES]; /* of what fastText reads of each piece */
    void *memory;
} fs_pool;

/* These return false when memory runs out. */
bool fs_make_pool(fs_pool *, const fs_block_fields *);
void fs_free_pool(fs_pool *);

/* Finds the rows that the whole run needs, so that they are on their way when they are added. */
bool fs_prepare_pool(fs_pool *, const fs_reader *, const fs_distinct *);

void fs_pool_piece(fs_pool *, const fs_reader *, int piece);

/* Adds the text's logits, and is then ready for the next. `of_words` is the block's part of the sum
 * of the text's distinct words, if it reads those. */
void fs_finish_pool(fs_pool *, const fs_loops *, const float *of_words, int n_classes,
                    double *logits);

#endif
