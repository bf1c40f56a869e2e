#include "surface.h"

#include <string.h>

#include "bytes.h"
#include "patterns.h"

/* In lower case, and without "www.", a user's name or a port. */
static size_t spell_host(const fs_text *link, uint8_t *out) {
    const uint8_t *start = fs_skip_scheme(link->start, link);
    const uint8_t *end = start = start ? start : link->start;
    for (; end < link->end && !fs_is_one_of(*end, "/?#"); end++)
        if (*end == '@') start = end + 1;
    if (fs_skip_prefix(start, link, "www.")) start += 4;
    size_t length = 0;
    for (const uint8_t *p = start; p < end && *p != ':'; p++)
        out[length++] = fs_is_ascii_letter(*p) ? *p | 0x20 : *p;
    return length;
}

/* Two capitals or more, and no other letter. */
static bool is_shouted(const fs_text *word) {
    int n_capitals = 0;
    for (const uint8_t *p = word->start; p < word->end;) {
        fs_char c = fs_read_in(p, word);
        if (c.kind == FS_LETTER && !(fs_properties(c.code) & FS_HAS_LOWER)) return false;
        n_capitals += c.kind == FS_LETTER && n_capitals < 2;
        p = c.next;
    }
    return n_capitals == 2;
}

static FS_OUT_OF_LINE size_t spell_feature(const fs_tokenizer *text, const uint8_t *token,
                                           size_t length, uint8_t *out) {
    const fs_text typed = {text->token_start, text->token_end, text->rules >> FS_VERSION_SHIFT};
    bool is_link = length == 5 && !memcmp(token, "<url>", 5);
    bool may_be_word = length > 1 && *token != '<';
    *out = FS_SURFACE_MARK;
    if (is_link) {
        size_t host_length = fs_is_ascii_alnum(*typed.start) ? spell_host(&typed, out + 1) : 0;
        return host_length ? 1 + host_length : 0;
    }
    return may_be_word && is_shouted(&typed);
}

/* A short cut for most tokens: a small ASCII letter before any entity, a first letter that is no
 * capital, or a single character. */
static bool is_surely_quiet(const uint8_t *p, const uint8_t *end) {
    if (*p >= 0x80) {
        fs_char c = fs_decode_utf8(p, end);
        const fs_traits *first = fs_traits_of(c.code);
        bool is_no_capital = (first->properties & (FS_KIND_BITS | FS_HAS_LOWER)) == FS_LETTER;
        if (first->reading <= FS_AS_ITSELF && (is_no_capital || c.next == end)) return true;
    }
    bytes16 text = load16(p);
    ptrdiff_t small = first_set((bytes16)((bytes16)(text - 'a') < 26));
    return (small < first_set((bytes16)(text == '&'))) & (small < end - p);
}

size_t fs_spell_surface_feature(const fs_tokenizer *text, const uint8_t *token, size_t length,
                                uint8_t *out) {
    if (length < 2) return 0;
    if (*token != '<' && is_surely_quiet(text->token_start, text->token_end)) return 0;
    return spell_feature(text, token, length, out);
}
