/* Characters: UTF-8, and the Unicode properties that the tokenizer needs. */
#ifndef FS_UNICODE_H
#define FS_UNICODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    FS_SPACE,     /* also controls and bytes that are not UTF-8 */
    FS_INVISIBLE, /* direction marks, soft hyphens: dropped */
    FS_JOINER,    /* zero-width joiners, variation selectors, tags: kept inside a token */
    FS_LETTER,
    FS_DIGIT,
    FS_MARK,
    FS_EMOJI,
    FS_FLAG_HALF,
    FS_CURRENCY,
    FS_SYMBOL,
} fs_kind;

enum { FS_KIND_BITS = 15, FS_HAS_LOWER = 16, FS_DECOMPOSES = 32, FS_COMBINES = 64 };
enum { FS_IS_VARIANT = 128 }; /* another width, font or joined shape of a plain character */
enum { FS_REPLACEMENT = 0xFFFD };

typedef struct {
    uint32_t code;
    fs_kind kind;
    const uint8_t *next;
} fs_char;

/* How a tweet's character is read. Up to FS_AS_ITSELF, its code and kind always stand. */
typedef enum {
    FS_AS_WORD,        /* most letters, digits and marks */
    FS_AS_LONE_LETTER, /* Chinese or Japanese */
    FS_AS_ITSELF,
    FS_AS_ANOTHER, /* perhaps: see reader.c */
    FS_AS_APOSTROPHE_IF_PLACED,
    FS_AS_APOSTROPHE,
} fs_reading;

typedef struct {
    _Alignas(8) uint8_t properties;
    uint8_t reading;
    uint8_t combining_order;
    /* Unicode's quick check for NFC, as one comparison. Normalising does nothing to a text but
     * lower each character if each one's tolerance is above the level of the one before it.
     *
     * The level is a mark's combining order, 1 for a base that a mark may fuse with, or else 0.
     * The tolerance is 0 for a character that may change by itself, 1 for a mark that may fuse,
     * one more than the order of any other mark that has one, or else 255. */
    uint8_t level;
    uint8_t tolerance;
} fs_traits;

extern const uint8_t fs_page_of[], fs_pages[];
extern const fs_traits fs_distinct_traits[];

static inline const fs_traits *fs_traits_of(uint32_t code) {
    return &fs_distinct_traits[fs_pages[fs_page_of[code / 128] * 128u + code % 128]];
}

static inline uint8_t fs_properties(uint32_t code) { return fs_traits_of(code)->properties; }
static inline uint32_t fs_combining_order(uint32_t code) {
    return fs_traits_of(code)->combining_order;
}

uint32_t fs_lower(uint32_t code);
/* One step of canonical decomposition of a code with FS_DECOMPOSES; `second` may come out 0. */
void fs_decompose(uint32_t code, uint32_t *first, uint32_t *second);
/* The plain form of a code with FS_IS_VARIANT; `second` is 0 but for a ligature. */
uint32_t fs_plain_form(uint32_t code, uint32_t *second);
/* The canonical composite of two codes, or 0. */
uint32_t fs_compose(uint32_t first, uint32_t second);

static inline bool fs_is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* Decodes the character at p < end. A bad byte reads as FS_REPLACEMENT, one byte long. */
static inline fs_char fs_decode_utf8(const uint8_t *p, const uint8_t *end) {
    const fs_char bad = {FS_REPLACEMENT, FS_SPACE, p + 1};
    uint32_t code = *p++;
    if (code >= 0x80) {
        if (p == end || !fs_is_continuation(*p)) return bad;
        if (code < 0xE0) {
            if (code < 0xC2) return bad;
            code = (code & 0x1F) << 6 | (*p++ & 0x3F);
        } else if (end - p < 2 || !fs_is_continuation(p[1])) {
            return bad;
        } else if (code < 0xF0) {
            code = (code & 0xF) << 12 | (p[0] & 0x3F) << 6 | (p[1] & 0x3F), p += 2;
            if (code < 0x800 || code - 0xD800 < 0x800) return bad;
        } else {
            if (end - p < 3 || !fs_is_continuation(p[2])) return bad;
            code = (code & 0xF) << 18 | (p[0] & 0x3F) << 12 | (p[1] & 0x3F) << 6 | (p[2] & 0x3F);
            if (code < 0x10000 || code > 0x10FFFF) return bad;
            p += 3;
        }
    }
    return (fs_char){code, (fs_kind)(fs_properties(code) & FS_KIND_BITS), p};
}

static inline uint8_t *fs_encode_utf8(uint32_t code, uint8_t *out) {
    if (code < 0x80) {
        *out = (uint8_t)code;
        return out + 1;
    }
    int length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (int i = length - 1; i > 0; i--, code >>= 6) out[i] = 0x80 | (code & 0x3F);
    out[0] = (uint8_t)(0xF00 >> length | code);
    return out + length;
}

/* A string as Python holds it, in 1, 2 or 4 bytes a code. A surrogate is encoded as any other code.
 * `out` has room for 4 bytes a code. Returns the number written. */
size_t fs_encode_codes(const void *codes, size_t n_codes, int code_bytes, uint8_t *out);
bool fs_is_utf8(const uint8_t *p, const uint8_t *end);

static inline bool fs_is_ascii_letter(uint32_t code) { return (code | 0x20) - 'a' < 26; }
static inline bool fs_is_ascii_digit(uint32_t code) { return code - '0' < 10; }
static inline bool fs_is_ascii_alnum(uint32_t code) {
    return fs_is_ascii_letter(code) || fs_is_ascii_digit(code);
}
static inline bool fs_is_ascii_space(uint32_t code) { return code == ' ' || code - '\t' < 5; }

/* The value of a hexadecimal digit, or 16. */
static inline uint32_t fs_hex_value(uint32_t code) {
    if (fs_is_ascii_digit(code)) return code - '0';
    return (code | 0x20) - 'a' < 6 ? (code | 0x20) - 'a' + 10 : 16;
}

#endif
