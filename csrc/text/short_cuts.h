/* Short cuts for mentions and links, 16 bytes at a time. Each returns the length of the token at
 * p, where no pattern could extend it, or 0 to leave it to the patterns. */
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

static inline ptrdiff_t at_most(ptrdiff_t length, ptrdiff_t n_left) {
    return length < n_left ? length : n_left;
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
    if ((memcmp(p, "http://", 7) && memcmp(p, "https://", 8)) || end - p < 9) return 0;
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
