#include "apostrophes.h"

const uint8_t *fs_skip_clitic_letters(const uint8_t *p, const fs_text *text) {
    static const char *const clitics[] = {"s", "m", "d", "re", "ve", "ll", NULL};
    const uint8_t *next = NULL;
    for (const char *const *clitic = clitics; *clitic && !next; clitic++)
        next = fs_skip_prefix(p, text, *clitic);
    return next;
}

static fs_char read_before(const uint8_t *p, const fs_text *text) {
    const uint8_t *first = p - 1;
    while (first > text->start && p - first < 4 && fs_is_continuation(*first)) first--;
    fs_char c = fs_decode_utf8(first, p);
    return c.next == p ? c : (fs_char){FS_REPLACEMENT, FS_SPACE, p};
}

/* Latin, Greek or Cyrillic. In a script without spaces, any quotation mark is between letters. */
static bool is_european_letter(fs_char c) {
    return (c.kind == FS_LETTER || c.kind == FS_MARK) &&
           (c.code < 0x530 || c.code - 0x1E00 < 0x200);
}

/* As in "don`t", "90′s", "U.S.`s" or a lone "`s", but not "`code`", "6′1" or "f′(x)". */
static bool is_placed_as_apostrophe(const uint8_t *p, const uint8_t *next, const fs_text *text) {
    const uint8_t *clitic_end = fs_skip_clitic_letters(next, text);
    if (p == text->start || fs_is_ascii_space(p[-1]))
        return clitic_end && (clitic_end == text->end || fs_is_ascii_space(*clitic_end));
    fs_char before = read_before(p, text);
    if (is_european_letter(before)) return is_european_letter(fs_read(next, text->end));
    return (before.kind == FS_DIGIT || before.code == '.') && clitic_end &&
           !fs_is_alnum(fs_read(clitic_end, text->end));
}

bool fs_stands_for_apostrophe(const uint8_t *p, fs_char mark, const fs_text *text) {
    fs_reading reading = fs_traits_of(mark.code)->reading;
    return reading == FS_AS_APOSTROPHE ||
           (reading == FS_AS_APOSTROPHE_IF_PLACED && is_placed_as_apostrophe(p, mark.next, text));
}
