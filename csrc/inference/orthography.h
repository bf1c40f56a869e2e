/* A token's orthographic features, which lower-cased vectors lack, and which unknown words have.
 *
 * Saved taggers depend on these features and on their hash. A change needs a new format version. */
#ifndef FS_ORTHOGRAPHY_H
#define FS_ORTHOGRAPHY_H

#include "../kernels/kernels.h"

enum { FS_ORTHOGRAPHIC_BUCKETS = 1 << 15 };

/* Finds the buckets of a token's shape, and in lower case, of its first 1 and 3 characters and its
 * last 1 to 4. `scratch` has room for twice the token. */
void fs_orthographic_buckets(const uint8_t *token, size_t length, uint8_t *scratch,
                             int32_t buckets[FS_ORTHOGRAPHIC_FEATURES]);

#endif
