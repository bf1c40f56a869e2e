/* Surface features: what a token's normal form hides, and a classifier may still need.
 *
 * A link has its host, and a word in capitals has shouting. Each is spelled as FS_SURFACE_MARK and
 * then the host, or nothing, so it can be a type like any token and is never mistaken for one. */
#ifndef FS_SURFACE_H
#define FS_SURFACE_H

#include "tokenizer.h"

enum { FS_SURFACE_MARK = 0xFF }; /* UTF-8 never uses it */

/* Of the tweet token that `text` just gave. Writes it to `out`, which may be `token`, and returns
 * its length, or 0 if the token has none. Together they take at most three bytes for each one of
 * the text. */
size_t fs_spell_surface_feature(const fs_tokenizer *text, const uint8_t *token, size_t length,
                                uint8_t *out);

#endif
