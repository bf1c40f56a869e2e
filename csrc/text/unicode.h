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

uint8_t fs_properties(uint32_t code);
uint32_t fs_lower(uint32_t code);
uint32_t fs_combining_order(uint32_t code);
/* One step of canonical decomposition of a code with FS_DECOMPOSES; `second` may come out 0. */
void fs_decompose(uint32_t code, uint32_t *first, uint32_t *second);
/* The plain form of a code with FS_IS_VARIANT; `second` is 0 but for a ligature. */
uint32_t fs_plain_form(uint32_t code, uint32_t *second);
/* The canonical composite of two codes, or 0. */
uint32_t fs_compose(uint32_t first, uint32_t second);

/* Decodes the character at p < end. A bad byte reads as FS_REPLACEMENT, one byte long. */
fs_char fs_decode_utf8(const uint8_t *p, const uint8_t *end);
uint8_t *fs_encode_utf8(uint32_t code, uint8_t *out);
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
