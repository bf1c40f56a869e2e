/* Words, numbers, hashtags, abbreviations and contractions. */
#include "patterns.h"

/* A keycap emoji starts with a digit, and a link may follow a word with no space. */
static bool continues_word(const uint8_t *p, const uint8_t *end) {
    fs_char c = fs_read(p, end);
    if (c.kind == FS_DIGIT) return !fs_match_emoji(p, end);
    return c.kind == FS_MARK || (c.kind == FS_LETTER && !fs_starts_scheme(p, end));
}

/* Letters, digits, marks and underscores, with any invisible characters between them. Sets
 * `last` to the kind of the last letter or digit. */
static const uint8_t *skip_word_part(const uint8_t *p, const uint8_t *end, fs_kind *last) {
    const uint8_t *part_end = p;
    for (fs_char c;; p = c.next) {
        c = fs_read(p, end);
        if (c.kind == FS_INVISIBLE || c.kind == FS_JOINER) continue;
        if (c.code != '_' && !continues_word(p, end)) return part_end;
        if (fs_is_alnum(c)) *last = c.kind;
        part_end = c.next;
    }
}

/* Where a word goes on after the punctuation at p, as in "t-shirt", "9:30" or "f**k", or NULL. */
static const uint8_t *skip_inner_punctuation(const uint8_t *p, const uint8_t *end, fs_kind last) {
    fs_char c = fs_read(p, end);
    const uint8_t *next = c.code == '*' ? fs_skip_run(p, end, '*') : c.next;
    bool between_digits = last == FS_DIGIT && fs_read(next, end).kind == FS_DIGIT;
    bool joins =
        fs_is_one_of(c.code, "'`-/&*@$") || (between_digits && fs_is_one_of(c.code, ".,:+"));
    return joins && continues_word(next, end) ? next : NULL;
}

/* What may stand before a word's first letter or digit: "$5", "$AAPL", "-6", ".5". */
static const uint8_t *skip_sign(const uint8_t *p, const uint8_t *end, bool after_space) {
    fs_char c = fs_read(p, end), next = fs_read(c.next, end);
    bool signs_number = c.kind == FS_CURRENCY || (after_space && fs_is_one_of(c.code, "+-."));
    if (signs_number && next.kind == FS_DIGIT) return c.next;
    return c.code == '$' && next.kind == FS_LETTER ? c.next : p;
}

const uint8_t *fs_match_word(const uint8_t *start, const uint8_t *end, bool after_space) {
    const uint8_t *p = skip_sign(start, end, after_space), *next;
    if (!continues_word(p, end)) return NULL;
    if (fs_skip_prefix(start, end, "rt@")) return start + 2;
    fs_kind last = FS_LETTER;
    for (p = skip_word_part(p, end, &last); (next = skip_inner_punctuation(p, end, last));)
        p = skip_word_part(next, end, &last);

    fs_char after = fs_read(p, end);
    if (last == FS_DIGIT && after.code == '%') return after.next;
    if (last == FS_LETTER && after.code == '$') return fs_skip_run(p, end, '$');
    return fs_skip_prefix(start, end, "w/") == after.next ? after.next : p;
}

const uint8_t *fs_match_hashtag(const uint8_t *p, const uint8_t *end) {
    fs_char hash = fs_read(p, end);
    if (hash.code != '#' || !fs_is_alnum(fs_read(hash.next, end))) return NULL;
    fs_kind last;
    return continues_word(hash.next, end) ? skip_word_part(hash.next, end, &last) : NULL;
}

static bool is_full_stop(const uint8_t *p, const uint8_t *end) {
    return p < end && *p == '.' && (p + 1 == end || p[1] != '.');
}

const uint8_t *fs_match_abbreviation(const uint8_t *start, const uint8_t *end) {
    static const char *const titles[] = {"mr", "mrs", "ms",  "dr",  "jr",   "sr",
                                         "st", "vs",  "sen", "rep", "prof", NULL};
    const uint8_t *p = start;
    while (p < end && p - start < 4 && fs_is_ascii_letter(*p)) p++;
    if (p == start || !is_full_stop(p, end)) return NULL;
    if (p - start > 1) return fs_is_listed(start, p, titles) ? p + 1 : NULL;

    /* Single letters with dots between them: "u.s", "p.m." */
    while (end - p >= 2 && *p == '.' && fs_is_ascii_letter(p[1]) && !continues_word(p + 2, end))
        p += 2;
    if (p - start == 1) return NULL;
    return is_full_stop(p, end) ? p + 1 : p;
}

const uint8_t *fs_match_clitic(const uint8_t *p, const uint8_t *end) {
    static const char *const clitics[] = {"s", "m", "d", "re", "ve", "ll", NULL};
    fs_char apostrophe = fs_read(p, end);
    if (apostrophe.code != '\'') return NULL;
    for (const char *const *clitic = clitics; *clitic; clitic++) {
        const uint8_t *next = fs_skip_prefix(apostrophe.next, end, *clitic);
        if (next && !continues_word(next, end)) return next;
    }
    return NULL;
}

const uint8_t *fs_find_clitic(const uint8_t *start, const uint8_t *end) {
    for (const uint8_t *p = fs_read(start, end).next; p < end; p = fs_read(p, end).next) {
        if (fs_match_clitic(p, end) == end) return p;
        if ((*p | 0x20) != 'n') continue;
        fs_char apostrophe = fs_read(p + 1, end);
        if (apostrophe.code == '\'' && fs_skip_prefix(apostrophe.next, end, "t") == end) return p;
    }
    return end;
}
