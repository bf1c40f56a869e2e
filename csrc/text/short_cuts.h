/* The commonest shapes of token, where no pattern could extend them, 16 bytes at a time. Each
 * returns the length of the token at p, or 0 to leave it to the patterns. */
#ifndef FS_SHORT_CUTS_H
#define FS_SHORT_CUTS_H

#include "bytes.h"
#include "unicode.h"

static inline bytes16 letters(bytes16 text) {
    return (bytes16)((bytes16)((text | 0x20) - 'a') < 26);
}

static inline bytes16 alphanumerics(bytes16 text) {
    return letters(text) | (bytes16)((bytes16)(text - '0') < 10);
}

static inline bool ends_chunk(const uint8_t *p, const uint8_t *end) {
    return p >= end || *p == ' ';
}

/* Where a character starts that comes four times, in either case, and would be cut to three. */
static inline bytes16 stretched(const uint8_t *p) {
    bytes16 lower = load16(p) | 0x20;
    return (bytes16)((lower == (load16(p + 1) | 0x20)) & (lower == (load16(p + 2) | 0x20)) &
                     (lower == (load16(p + 3) | 0x20)));
}

static inline ptrdiff_t at_most(ptrdiff_t length, ptrdiff_t n_left) {
    return length < n_left ? length : n_left;
}

/* A few ASCII letters, and perhaps hyphens, each before a letter. */
static inline ptrdiff_t simple_word(const uint8_t *p, const uint8_t *end) {
    bytes16 text = load16(p);
    bytes16 in_word = letters(text) | ((bytes16)(text == '-') & letters(load16(p + 1)));
    ptrdiff_t length = at_most(first_set(~in_word | stretched(p)), end - p);
    const uint8_t *after = p + length;
    if (length == 0 || after[-1] == '-') return 0;
    if (ends_chunk(after, end) || *after == ',' || *after == '!' || *after == '?') return length;
    if (*after == '"' || *after == ')') return length;
    /* Shorter ones may be titles, or the mouths of faces. */
    if (length > 4 && (*after == '.' || *after == ':') && ends_chunk(after + 1, end)) return length;
    return *after == '.' && after + 1 < end && after[1] == '.' ? length : 0;
}

/* A # and a few ASCII letters and digits. */
static inline ptrdiff_t simple_hashtag(const uint8_t *p, const uint8_t *end) {
    ptrdiff_t length = 1 + first_set(~alphanumerics(load16(p + 1)) | stretched(p + 1));
    const uint8_t *after = p + (length = at_most(length, end - p));
    bool is_over = ends_chunk(after, end) || *after == ',' || *after == '!' || *after == '?' ||
                   (*after == '.' && ends_chunk(after + 1, end));
    return is_over ? length : 0;
}

/* A chunk's last character, its last few of ".,!?", or a quote or a bracket before a letter. */
static inline ptrdiff_t simple_marks(const uint8_t *p, const uint8_t *end) {
    if (ends_chunk(p + 1, end)) return *p > ' ' && *p < 0x7F;
    if ((*p == '"' || *p == '(') && fs_is_ascii_letter(p[1])) return 1;
    bytes16 text = load16(p);
    bytes16 marks = (bytes16)((text == '.') | (text == ',') | (text == '!') | (text == '?'));
    ptrdiff_t length = at_most(first_set(~marks | stretched(p)), end - p);
    return ends_chunk(p + length, end) ? length : 0;
}

/* Writes it to `out` too. */
static inline ptrdiff_t take_simple_token(const uint8_t *p, const uint8_t *end, bool lowercase,
                                          uint8_t *out) {
    ptrdiff_t length = fs_is_ascii_letter(*p) ? simple_word(p, end)
                       : *p == '#'            ? simple_hashtag(p, end)
                                              : simple_marks(p, end);
    for (int at = 0; at < 32; at += 16) {
        bytes16 text = load16(p + at);
        if (lowercase) text |= letters(text) & 0x20;
        memcpy(out + at, &text, sizeof text);
    }
    return length;
}

/* The chunks that no cache can hold: a mention of a short ASCII name, */
static inline ptrdiff_t simple_mention(const uint8_t *p, const uint8_t *end) {
    if (*p != '@' || p[1] == '_') return 0;
    bytes16 name = load16(p + 1);
    ptrdiff_t length = 1 + first_set(~(alphanumerics(name) | (bytes16)(name == '_')));
    const uint8_t *after = p + (length = at_most(length, end - p));
    bool is_over = ends_chunk(after, end) || (*after == ':' && ends_chunk(after + 1, end));
    return is_over && length > 1 ? length : 0;
}

/* and a link of letters, digits, slashes and single dots. */
static inline ptrdiff_t simple_link(const uint8_t *p, const uint8_t *end) {
    if (end - p < 9 || (memcmp(p, "http://", 7) && memcmp(p, "https://", 8))) return 0;
    uint64_t in_link = 0;
    for (int at = 0; at < 32; at += 16) {
        bytes16 body = load16(p + 7 + at);
        bytes16 marks = (bytes16)((body == '/') | ((body == '.') & (load16(p + 8 + at) != '.')));
        in_link |= (uint64_t)set_lanes(alphanumerics(body) | marks) << at;
    }
    ptrdiff_t length = at_most(7 + __builtin_ctzll(~in_link), end - p);
    return ends_chunk(p + length, end) && fs_is_ascii_alnum(p[length - 1]) ? length : 0;
}

#endif
