/* Hashes by which copies of a text are told: a retweet, or the same words with another link. */
#ifndef FS_FINGERPRINT_H
#define FS_FINGERPRINT_H

#include "tokenizer.h"

typedef struct {
    uint64_t whole;   /* of the tokens that have content, but for any hashtags at its end */
    uint64_t opening; /* of the first few of them, or 0 if there are fewer */
    uint64_t is_cut;  /* whether it ends in an ellipsis */
    uint64_t n_words;
} fs_fingerprint;

/* It reads any text by the newest tweet rules. `token` has room for all of the text's tokens. */
fs_fingerprint fs_take_fingerprint(fs_tokenizer text, uint8_t *token);

#endif
