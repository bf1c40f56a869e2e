/* The spelling of a token: NFC, lower case, and no character more than three times in a row. */
#ifndef FS_NORMALIZE_H
#define FS_NORMALIZE_H

#include "reader.h"

/* Both write at most three bytes for each one read, always valid UTF-8, and return their end. */
uint8_t *fs_normalize(const uint8_t *p, const uint8_t *end, const fs_text *text, bool lowercase,
                      bool keep_digits, uint8_t *out);
uint8_t *fs_copy_as_utf8(const uint8_t *p, const uint8_t *end, uint8_t *out);

#endif
