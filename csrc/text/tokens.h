/* One text's tokens, from raw bytes or from a data set that was tokenised before. */
#ifndef FS_TOKENS_H
#define FS_TOKENS_H

#include "buffer.h"
#include "vocabulary.h"

typedef struct {
    const uint8_t *bytes;
    uint64_t hash;
    uint32_t length;
    int32_t word; /* its id in the vocabulary of the last look-up, or -1 */
} fs_token;

/* One thread's. It starts out zeroed, and serves text after text. */
typedef struct {
    fs_token *tokens;
    int64_t n_tokens;
    const uint64_t *looked_up_in; /* a vocabulary's slots, or NULL */
    const fs_vocabulary
        *expected; /* of the first look-up, if known: cutting prefetches its slots */
    fs_buffer token_memory, byte_memory;
} fs_tokens;

void fs_free_tokens(fs_tokens *);

/* These two return false when memory runs out. */
bool fs_cut_tokens(fs_tokens *, fs_tokenizer text);
bool fs_recall_tokens(fs_tokens *, const fs_vocabulary *, const int32_t *ids, int64_t n_ids);

/* Sets each token's `word`. */
void fs_look_up_words(fs_tokens *, const fs_vocabulary *);

#endif
