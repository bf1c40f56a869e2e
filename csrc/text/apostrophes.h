/* The marks that people type for an apostrophe, and the endings that follow one. */
#ifndef FS_APOSTROPHES_H
#define FS_APOSTROPHES_H

#include "reader.h"

/* Whether `mark`, which starts at p, is typed there for an apostrophe. */
bool fs_stands_for_apostrophe(const uint8_t *p, fs_char mark, const fs_text *text);

/* The end of the "s", "ll" or other such ending at p, or NULL. A word may go on after it. */
const uint8_t *fs_skip_clitic_letters(const uint8_t *p, const fs_text *text);

#endif
