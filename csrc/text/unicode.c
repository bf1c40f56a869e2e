#include "unicode.h"

#include <string.h>

typedef struct {
    uint64_t key;
    uint64_t value;
} fs_mapping;

#include "unicode_tables.h"

#define FLOOR(table, key) floor_of(table, sizeof table / sizeof *table, key)
#define LOOK_UP(table, key) value_of(FLOOR(table, key), key)

static uint64_t value_of(fs_mapping found, uint64_t key) {
    return found.key == key ? found.value : 0;
}

/* The last mapping whose key is at most this one. */
static fs_mapping floor_of(const fs_mapping *sorted, size_t size, uint64_t key) {
    while (size > 1) {
        size_t half = size / 2;
        sorted += sorted[half].key <= key ? half : 0;
        size -= half;
    }
    return *sorted;
}

uint32_t fs_lower(uint32_t code) {
    if (code < 0x80) return code - 'A' < 26 ? code | 0x20 : code;
    return fs_properties(code) & FS_HAS_LOWER ? (uint32_t)LOOK_UP(lower_case, code) : code;
}

void fs_decompose(uint32_t code, uint32_t *first, uint32_t *second) {
    uint64_t pair = LOOK_UP(decomposition, code);
    *first = (uint32_t)(pair >> 32);
    *second = (uint32_t)pair;
}

uint32_t fs_plain_form(uint32_t code, uint32_t *second) {
    fs_mapping run = FLOOR(plain_form_runs, code);
    *second = (uint32_t)(run.value >> 32);
    return (uint32_t)(run.value + code - run.key);
}

uint32_t fs_compose(uint32_t first, uint32_t second) {
    /* Hangul syllables are arithmetic: 19 leads, 21 vowels, and 27 tails or none. */
    enum { LEAD = 0x1100, VOWEL = 0x1161, TAIL = 0x11A8, SYLLABLE = 0xAC00 };
    if (first - LEAD < 19 && second - VOWEL < 21)
        return SYLLABLE + ((first - LEAD) * 21 + second - VOWEL) * 28;
    if (first - SYLLABLE < 19 * 21 * 28 && (first - SYLLABLE) % 28 == 0 && second - TAIL < 27)
        return first + second - TAIL + 1;
    return (uint32_t)LOOK_UP(composition, (uint64_t)first << 32 | second);
}

/* Most codes of most such strings are ASCII still, and go sixteen at a time. */
#define DEFINE_ENCODER(name, code_type)                                                   \
    static size_t name(const code_type *codes, size_t n_codes, uint8_t *start) {          \
        uint8_t *restrict out = start;                                                    \
        size_t at = 0;                                                                    \
        for (; at + 16 <= n_codes; at += 16) {                                            \
            code_type bits = 0;                                                           \
            for (size_t i = 0; i < 16; i++) bits |= codes[at + i];                        \
            if (bits < 0x80) {                                                            \
                for (size_t i = 0; i < 16; i++) out[i] = (uint8_t)codes[at + i];          \
                out += 16;                                                                \
            } else {                                                                      \
                for (size_t i = 0; i < 16; i++) out = fs_encode_utf8(codes[at + i], out); \
            }                                                                             \
        }                                                                                 \
        for (; at < n_codes; at++) out = fs_encode_utf8(codes[at], out);                  \
        return (size_t)(out - start);                                                     \
    }

DEFINE_ENCODER(encode_narrow, uint8_t)
DEFINE_ENCODER(encode_middling, uint16_t)
DEFINE_ENCODER(encode_wide, uint32_t)

size_t fs_encode_codes(const void *codes, size_t n_codes, int code_bytes, uint8_t *out) {
    if (code_bytes == 1) return encode_narrow(codes, n_codes, out);
    return code_bytes == 2 ? encode_middling(codes, n_codes, out)
                           : encode_wide(codes, n_codes, out);
}

bool fs_is_utf8(const uint8_t *p, const uint8_t *end) {
    while (p < end) {
        uint64_t eight;
        if (end - p >= 8 && (memcpy(&eight, p, 8), !(eight & 0x8080808080808080u))) {
            p += 8;
        } else if (*p < 0x80) {
            p++;
        } else {
            const uint8_t *next = fs_decode_utf8(p, end).next;
            if (next == p + 1) return false;
            p = next;
        }
    }
    return true;
}
