#include "rows.h"

#include <math.h>

#include "decimals.h"
#include "../text/bytes.h"

static const char TEXT_KEY[] = "{\"text\": \"";

static inline uint8_t *append(uint8_t *out, const void *bytes, size_t length) {
    return (uint8_t *)memcpy(out, bytes, length) + length;
}

/* What `\s` matches in Python. */
static bool is_space(uint32_t code) {
    return fs_is_ascii_space(code) || code - 0x1C < 4 || code == 0x85 || code == 0xA0 ||
           code == 0x1680 || code - 0x2000 <= 10 || code - 0x2028 < 2 || code == 0x202F ||
           code == 0x205F || code == 0x3000;
}

static bool starts_formula(const uint8_t *p, const uint8_t *end) {
    while (p < end) {
        fs_char c = fs_decode_utf8(p, end);
        if (!is_space(c.code)) return *p == '-' || *p == '=' || *p == '+' || *p == '@';
        p = c.next;
    }
    return false;
}

static bool needs_quotes(const uint8_t *p, const uint8_t *end, uint8_t separator, bool verbatim) {
    while (p < end) {
        bytes16 text = load16(p);
        ptrdiff_t n_plain =
            first_set((bytes16)((text == '"') | (text == ',') | (text == ';') | (text <= '\r')));
        p += n_plain;
        if (n_plain == 16 || p >= end) continue;
        uint8_t mark = *p++;
        if (mark == '"' || mark == '\r' || mark == '\n' || mark == separator) return true;
        bool may_split = !verbatim && (mark == ',' || mark == ';' || mark == '\t');
        if (may_split && (separator == ',' || starts_formula(p, end))) return true;
    }
    return false;
}

uint8_t *fs_write_cell(const fs_record *record, uint8_t separator, bool verbatim, uint8_t *out) {
    const uint8_t *p = record->text, *end = p + record->length;
    bool is_quoted = needs_quotes(p, end, separator, verbatim);
    const uint8_t *past_apostrophes = p;
    while (past_apostrophes < end && *past_apostrophes == '\'') past_apostrophes++;
    if (is_quoted) *out++ = '"';
    if (!verbatim && starts_formula(past_apostrophes, end)) *out++ = '\'';
    for (const uint8_t *quote; is_quoted && (quote = memchr(p, '"', (size_t)(end - p)));) {
        out = append(out, p, (size_t)(quote + 1 - p));
        *out++ = '"';
        p = quote + 1;
    }
    out = append(out, p, (size_t)(end - p));
    if (is_quoted) *out++ = '"';
    return out;
}

static uint8_t *write_escape(uint8_t byte, uint8_t *out) {
    static const char meanings[] = "\"\\\b\f\n\r\t", names[] = "\"\\bfnrt";
    const char *meaning = memchr(meanings, byte, sizeof meanings - 1);
    *out++ = '\\';
    if (meaning) return append(out, names + (meaning - meanings), 1);
    out = append(out, byte < 16 ? "u000" : "u001", 4);
    return append(out, &"0123456789abcdef"[byte % 16], 1);
}

uint8_t *fs_write_object(const fs_record *record, uint8_t *out) {
    out = append(out, TEXT_KEY, sizeof TEXT_KEY - 1);
    for (const uint8_t *p = record->text, *end = p + record->length; p < end;) {
        bytes16 text = load16(p);
        ptrdiff_t n_plain = first_set((bytes16)((text == '"') | (text == '\\') | (text < ' ')));
        if (n_plain > end - p) n_plain = end - p;
        memcpy(out, &text, sizeof text);
        out += n_plain;
        p += n_plain;
        if (n_plain < 16 && p < end) out = write_escape(*p++, out);
    }
    return append(out, "\"}", 2);
}

uint8_t *fs_write_number(double number, int digits, uint8_t *out) {
    if (digits > 0 && isfinite(number)) return fs_write_significant(number, digits, out);
    if (number < 0) return out;
    if (!(number < 2)) return append(out, "NaN", 3);
    number = fabs(number); /* -0 has a bit that the digits do not expect */
    return digits == FS_FOUR_PLACES ? fs_write_rounded(number, out)
                                    : fs_write_shortest(number, out);
}
