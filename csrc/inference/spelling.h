/* What a token looks like: the clues that lower-cased vectors lack, and that unknown words have.
 *
 * Saved taggers depend on these features and on their hash. A change needs a new format version. */
#ifndef FS_SPELLING_H
#define FS_SPELLING_H

#include "../kernels/kernels.h"

enum { FS_SPELLING_BUCKETS = 1 << 15 };

/* Finds the buckets of a token's shape, and in lower case, of its first 1 and 3 characters and its
 * last 1 to 4. `scratch` has room for twice the token. */
void fs_spelling_buckets(const uint8_t *token, size_t length, uint8_t *scratch,
                         int32_t buckets[FS_SPELLING_FEATURES]);

#endif
