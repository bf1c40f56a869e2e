/* Turns a text into the ids of its tokens: -1 for an unknown word, and see negation.h. */
#ifndef FS_ENCODER_H
#define FS_ENCODER_H

#include "negation.h"
#include "vocabulary.h"

enum { FS_RUN = 32 };

/* Writes the ids of the next FS_RUN tokens, or of fewer at the end of the text, and returns how
 * many. `tokens` is scratch, of fs_token_capacity. */
int fs_next_ids(const fs_vocabulary *, fs_negation *, fs_tokenizer *, uint8_t *tokens,
                int32_t *ids);

/* Likewise for a whole text. `scopes` may be NULL. */
int64_t fs_encode(const fs_vocabulary *, const uint8_t *scopes, fs_tokenizer text, uint8_t *tokens,
                  int32_t *ids);

#endif
