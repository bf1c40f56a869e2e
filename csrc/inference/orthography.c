#include "orthography.h"

#include "../text/unicode.h"
/* Each entry is the code that starts a run, above two bits for the `case_role` of all the run. */
#include "case_tables.h"

enum { SHAPE_LENGTH = 6 }; /* characters */
enum { DOTTED_CAPITAL_I = 0x130, DOT_ABOVE = 0x307, CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };

typedef enum { UNCASED, CASED, IGNORED } case_role;

/* Characters are counted by their first bytes, so that a lone surrogate is one too. */
static inline bool continues_character(uint8_t byte) { return (byte & 0xC0) == 0x80; }

static const uint8_t *skip_forwards(const uint8_t *p, const uint8_t *end, int n_characters) {
    for (; n_characters > 0 && p < end; n_characters--)
        for (p++; p < end && continues_character(*p);) p++;
    return p;
}

static const uint8_t *skip_backwards(const uint8_t *start, const uint8_t *p, int n_characters) {
    for (; n_characters > 0 && p > start; n_characters--)
        for (p--; p > start && continues_character(*p);) p--;
    return p;
}

static case_role role_at(const uint8_t *p, const uint8_t *end) {
    uint32_t code = fs_decode_utf8(p, end).code;
    const uint32_t *run = case_runs;
    for (size_t size = sizeof case_runs / sizeof *case_runs; size > 1; size -= size / 2)
        if (run[size / 2] >> 2 <= code) run += size / 2;
    return (case_role)(*run & 3);
}

/* Unicode's Final_Sigma: a cased letter comes before it, and none after. */
static bool ends_word(const uint8_t *start, const uint8_t *sigma, const uint8_t *end) {
    case_role before = IGNORED;
    case_role after = IGNORED;
    for (const uint8_t *p = sigma; before == IGNORED && p > start;) {
        p = skip_backwards(start, p, 1);
        before = role_at(p, end);
    }
    for (const uint8_t *p = sigma; after == IGNORED && (p = skip_forwards(p, end, 1)) < end;)
        after = role_at(p, end);
    return before == CASED && after != CASED;
}

/* As Python's `str.lower`, which the tokenizer's is not. Returns the end of what it wrote. */
static uint8_t *write_lower(const uint8_t *start, const uint8_t *end, uint8_t *out) {
    for (const uint8_t *p = start; p < end;) {
        fs_char c = *p < 0x80 ? (fs_char){.next = p + 1} : fs_decode_utf8(p, end);
        if (c.next == p + 1)
            *out++ = *p >= 'A' && *p <= 'Z' ? *p | 0x20 : *p;
        else if (c.code == CAPITAL_SIGMA && ends_word(start, p, end))
            out = fs_encode_utf8(FINAL_SIGMA, out);
        else
            out = fs_encode_utf8(fs_lower(c.code), out);
        if (c.code == DOTTED_CAPITAL_I) out = fs_encode_utf8(DOT_ABOVE, out);
        p = c.next;
    }
    return out;
}

/* A run of ASCII small letters becomes "a", one of capitals "A", and one of digits "0". */
static uint8_t *write_shape(const uint8_t *p, const uint8_t *end, uint8_t *out) {
    for (uint8_t last = 0; p < end; p++) {
        uint8_t mark = fs_is_ascii_letter(*p) ? 'A' | (*p & 0x20) : *p;
        mark = fs_is_ascii_digit(*p) ? '0' : mark;
        *out = mark;
        out += mark != last || !fs_is_ascii_alnum(mark);
        last = mark;
    }
    return out;
}

#define CRC_BIT(x) ((x) >> 1 ^ ((x) & 1 ? 0xEDB88320u : 0))
#define CRC_NIBBLE(x) CRC_BIT(CRC_BIT(CRC_BIT(CRC_BIT(x))))
#define CRC_FOUR(x) CRC_NIBBLE(x), CRC_NIBBLE(x + 1), CRC_NIBBLE(x + 2), CRC_NIBBLE(x + 3)

static inline uint32_t add_to_crc(uint32_t crc, uint8_t byte) {
    static const uint32_t of_nibble[] = {CRC_FOUR(0u), CRC_FOUR(4u), CRC_FOUR(8u), CRC_FOUR(12u)};
    crc ^= byte;
    crc = crc >> 4 ^ of_nibble[crc & 15];
    return crc >> 4 ^ of_nibble[crc & 15];
}

/* From zlib's CRC-32 of the feature's number, as a digit, and then its bytes. */
static inline int32_t bucket_of(int feature, const uint8_t *p, const uint8_t *end) {
    uint32_t crc = add_to_crc(UINT32_MAX, (uint8_t)('0' + feature));
    while (p < end) crc = add_to_crc(crc, *p++);
    return (int32_t)(~crc % FS_ORTHOGRAPHIC_BUCKETS);
}

void fs_orthographic_buckets(const uint8_t *token, size_t length, uint8_t *scratch,
                             int32_t buckets[FS_ORTHOGRAPHIC_FEATURES]) {
    const uint8_t *end = write_shape(token, token + length, scratch);
    buckets[0] = bucket_of(0, scratch, skip_forwards(scratch, end, SHAPE_LENGTH));
    end = write_lower(token, token + length, scratch);
    buckets[1] = bucket_of(1, scratch, skip_forwards(scratch, end, 1));
    buckets[2] = bucket_of(2, scratch, skip_forwards(scratch, end, 3));
    const uint8_t *suffix = end;
    for (int feature = 3; feature < FS_ORTHOGRAPHIC_FEATURES; feature++) {
        suffix = skip_backwards(scratch, suffix, 1);
        buckets[feature] = bucket_of(feature, suffix, end);
    }
}
