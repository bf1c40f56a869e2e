/* Words, numbers, hashtags, abbreviations and contractions. */
#include "apostrophes.h"
#include "patterns.h"

/* A keycap emoji starts with a digit, and a link may follow a word with no space. */
static inline bool is_part_of_word(fs_char c, const uint8_t *p, const fs_text *text) {
    if (c.kind == FS_DIGIT) return !fs_match_emoji(p, text);
    if (c.kind == FS_LETTER) return !fs_starts_scheme(p, text) && !fs_stands_alone(c, text);
    return c.kind == FS_MARK;
}

static bool continues_word(const uint8_t *p, const fs_text *text) {
    return is_part_of_word(fs_read_in(p, text), p, text);
}

/* Letters, digits, marks and underscores, with any invisible characters between them. Sets
 * `last` to the kind of the last letter or digit. */
static const uint8_t *skip_word_part(const uint8_t *p, const fs_text *text, fs_kind *last) {
    const uint8_t *part_end = p;
    for (fs_char c;; p = c.next) {
        c = fs_read_in(p, text);
        if (c.kind == FS_INVISIBLE || c.kind == FS_JOINER) continue;
        if (c.code != '_' && !is_part_of_word(c, p, text)) return part_end;
        if (fs_is_alnum(c)) *last = c.kind;
        part_end = c.next;
    }
}

/* Where a word goes on after the punctuation at p, as in "t-shirt", "9:30" or "f**k", or NULL. */
static const uint8_t *skip_inner_punctuation(const uint8_t *p, const fs_text *text, fs_kind last) {
    fs_char c = fs_read_in(p, text);
    const uint8_t *next = c.code == '*' ? fs_skip_run(p, text, '*') : c.next;
    bool between_digits = last == FS_DIGIT && fs_read_in(next, text).kind == FS_DIGIT;
    bool joins =
        fs_is_one_of(c.code, "'`-/&*@$") || (between_digits && fs_is_one_of(c.code, ".,:+"));
    return joins && continues_word(next, text) ? next : NULL;
}

/* What may stand before a word's first letter or digit: "$5", "$AAPL", "-6", ".5". */
static const uint8_t *skip_sign(const uint8_t *p, const fs_text *text, bool after_space) {
    fs_char c = fs_read_in(p, text);
    fs_char next = fs_read_in(c.next, text);
    bool signs_number = c.kind == FS_CURRENCY || (after_space && fs_is_one_of(c.code, "+-."));
    if (signs_number && next.kind == FS_DIGIT) return c.next;
    return c.code == '$' && next.kind == FS_LETTER ? c.next : p;
}

const uint8_t *fs_match_word(const uint8_t *start, const fs_text *text, bool after_space) {
    const uint8_t *p = skip_sign(start, text, after_space);
    const uint8_t *next;
    if (!continues_word(p, text)) return NULL;
    if (fs_skip_prefix(start, text, "rt@")) return start + 2;
    fs_kind last = FS_LETTER;
    for (p = skip_word_part(p, text, &last); (next = skip_inner_punctuation(p, text, last));)
        p = skip_word_part(next, text, &last);

    fs_char after = fs_read_in(p, text);
    if (last == FS_DIGIT && after.code == '%') return after.next;
    if (last == FS_LETTER && after.code == '$') return fs_skip_run(p, text, '$');
    return fs_skip_prefix(start, text, "w/") == after.next ? after.next : p;
}

const uint8_t *fs_match_lone_character(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_read_in(p, text);
    if (!fs_stands_alone(c, text)) return NULL;
    do p = c.next;
    while ((c = fs_read_in(p, text)).kind == FS_MARK);
    return p;
}

const uint8_t *fs_match_hashtag(const uint8_t *p, const fs_text *text) {
    fs_char hash = fs_read_in(p, text);
    if (hash.code != '#' || !fs_is_alnum(fs_read_in(hash.next, text))) return NULL;
    fs_kind last;
    return continues_word(hash.next, text) ? skip_word_part(hash.next, text, &last) : NULL;
}

static bool is_full_stop(const uint8_t *p, const fs_text *text) {
    return p < text->end && *p == '.' && (p + 1 == text->end || p[1] != '.');
}

const uint8_t *fs_match_abbreviation(const uint8_t *start, const fs_text *text) {
    static const char *const titles[] = {"mr", "mrs", "ms",  "dr",  "jr",   "sr",
                                         "st", "vs",  "sen", "rep", "prof", NULL};
    const uint8_t *p = start;
    while (p < text->end && p - start < 4 && fs_is_ascii_letter(*p)) p++;
    if (p == start || !is_full_stop(p, text)) return NULL;
    if (p - start > 1) return fs_is_listed(start, p, titles) ? p + 1 : NULL;

    /* Single letters with dots between them: "u.s", "p.m." */
    while (text->end - p >= 2 && *p == '.' && fs_is_ascii_letter(p[1]) &&
           !continues_word(p + 2, text))
        p += 2;
    if (p - start == 1) return NULL;
    return is_full_stop(p, text) ? p + 1 : p;
}

const uint8_t *fs_match_clitic(const uint8_t *p, const fs_text *text) {
    fs_char apostrophe = fs_read_in(p, text);
    if (apostrophe.code != '\'') return NULL;
    const uint8_t *next = fs_skip_clitic_letters(apostrophe.next, text);
    return next && !continues_word(next, text) ? next : NULL;
}

const uint8_t *fs_find_clitic(const uint8_t *start, const fs_text *text) {
    for (const uint8_t *p = fs_read_in(start, text).next; p < text->end;
         p = fs_read_in(p, text).next) {
        if (fs_match_clitic(p, text) == text->end) return p;
        if ((*p | 0x20) != 'n') continue;
        fs_char apostrophe = fs_read_in(p + 1, text);
        if (apostrophe.code == '\'' && fs_skip_prefix(apostrophe.next, text, "t") == text->end)
            return p;
    }
    return text->end;
}
