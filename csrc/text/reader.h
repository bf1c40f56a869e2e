/* Reads a tweet as its author saw it: HTML entities decoded, quotes and apostrophes straightened,
 * and full-width or styled characters made plain. */
#ifndef FS_READER_H
#define FS_READER_H

#include <string.h>

#include "unicode.h"

#define FS_INLINE static inline __attribute__((always_inline))
/* For a rare path, whose registers the common one beside it then need not save. */
#define FS_OUT_OF_LINE __attribute__((noinline))

/* What the patterns may look at, and the version of the rules by which they read it. */
typedef struct {
    const uint8_t *start;
    const uint8_t *end;
    int version;
} fs_text;

enum { FS_TEXT_STYLE = 0xFE0E, FS_EMOJI_STYLE = 0xFE0F }; /* variation selectors */

static inline bool fs_is_style(uint32_t code) {
    return code == FS_TEXT_STYLE || code == FS_EMOJI_STYLE;
}

fs_char fs_read_unusual(const uint8_t *p, const fs_text *text);

/* The character at p. The end of the text reads as a space. */
static inline fs_char fs_read_in(const uint8_t *p, const fs_text *text) {
    if (p >= text->end) return (fs_char){0, FS_SPACE, text->end};
    uint32_t code = *p;
    if (code >= 0x7F || code == '&' || code == '`') return fs_read_unusual(p, text);
    fs_kind kind = fs_is_ascii_letter(code)  ? FS_LETTER
                   : code <= ' '             ? FS_SPACE
                   : fs_is_ascii_digit(code) ? FS_DIGIT
                   : code == '$'             ? FS_CURRENCY
                                             : FS_SYMBOL;
    return (fs_char){code, kind, p + 1};
}

/* As version 1 reads it, which is with no regard to its neighbours. */
static inline fs_char fs_read(const uint8_t *p, const uint8_t *end) {
    return fs_read_in(p, &(fs_text){p, end, 1});
}

static inline bool fs_is_alnum(fs_char c) { return c.kind == FS_LETTER || c.kind == FS_DIGIT; }

/* A Chinese or Japanese character, which from version 3 is a token by itself. */
static inline bool fs_stands_alone(fs_char c, const fs_text *text) {
    return c.code >= 0x80 && text->version >= 3 &&
           fs_traits_of(c.code)->reading == FS_AS_LONE_LETTER;
}

/* For a literal string, this compiles to a test of one bit. */
FS_INLINE bool fs_is_one_of(uint32_t code, const char *ascii) {
    uint64_t low = 0, high = 0;
#pragma GCC unroll 32
    for (size_t i = 0; i < strlen(ascii); i++)
        *(ascii[i] < 64 ? &low : &high) |= (uint64_t)1 << ascii[i] % 64;
    return (code < 128) & (code < 64 ? low : high) >> code % 64;
}

/* The end of the run of `code` that starts at p, which may be empty. */
static inline const uint8_t *fs_skip_run(const uint8_t *p, const fs_text *text, uint32_t code) {
    for (fs_char c; p < text->end && (c = fs_read_in(p, text)).code == code;) p = c.next;
    return p;
}

/* The end of `prefix` if the bytes at p start with it in either letter case, else NULL. */
static inline const uint8_t *fs_skip_prefix(const uint8_t *p, const fs_text *text,
                                            const char *prefix) {
    for (; *prefix; prefix++, p++)
        if (p == text->end || (fs_is_ascii_letter(*p) ? *p | 0x20 : *p) != (uint8_t)*prefix)
            return NULL;
    return p;
}

/* Whether the bytes from p to end are one of a NULL-ended list of lower-case words. */
static inline bool fs_is_listed(const uint8_t *p, const uint8_t *end, const char *const *words) {
    const fs_text word = {.start = p, .end = end};
    for (; *words; words++)
        if (fs_skip_prefix(p, &word, *words) == end) return true;
    return false;
}

#endif
