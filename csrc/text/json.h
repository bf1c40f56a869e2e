/* Finds one string in a JSON record, in one pass, without building the rest. */
#ifndef FS_JSON_H
#define FS_JSON_H

#include "unicode.h"

enum { FS_JSON_MISSING = -1, FS_JSON_MALFORMED = -2 };
enum { FS_JSON_MAX_DEPTH = 256 }; /* a deeper record counts as malformed */

/* `fields` lists dotted names, best first; each ends in NUL, and so does the list. Writes the text
 * of the best that is a string to `out`, which is as long as the record, and returns its length.
 * Values off the way to a field are only checked to close their strings and brackets.
 * FS_TEXT_SLACK bytes after the record must be readable. */
ptrdiff_t fs_json_text(const uint8_t *record, const uint8_t *end, const char *fields, uint8_t *out);

/* Writes the string that starts at p, after its quote, and is known to close. Returns its length,
 * or FS_JSON_MALFORMED. Half a surrogate pair is U+FFFD, or is kept as Python keeps it. */
ptrdiff_t fs_json_unescape(const uint8_t *p, bool keeps_surrogates, uint8_t *out);

#endif
