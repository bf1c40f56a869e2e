/* Short cuts for the tokens of ordinary prose, in any script. Each finds a token and spells it in
 * one pass, where what follows shows that no other pattern could match or extend it.
 *
 * They change no token: tests/text/test_short_cuts.py holds them to the patterns. One that gives up
 * has read little more than the pattern will take, so tokenising stays linear. */
#ifndef FS_PLAIN_TOKENS_H
#define FS_PLAIN_TOKENS_H

#include "patterns.h"
#include "short_cuts.h"
#include "tokenizer.h"

typedef struct {
    const uint8_t *end; /* in the text, or NULL to leave the token to the patterns */
    uint8_t *out;       /* the end of its spelling */
    bool is_in_doubt;   /* whether fs_normalize may spell it otherwise */
} spelled;

/* As fs_read_in, with no call for a character that is read as itself. */
FS_INLINE fs_char read_quickly(const uint8_t *p, const fs_text *text) {
    if (p < text->end && *p >= 0x80) {
        fs_char c = fs_decode_utf8(p, text->end);
        if (fs_traits_of(c.code)->reading <= FS_AS_ITSELF) return c;
    }
    return fs_read_in(p, text);
}

/* Where a character starts that comes four times, in either case, and would be cut to three. */
FS_INLINE bytes16 stretched(const uint8_t *p) {
    bytes16 lower = load16(p) | 0x20;
    return (bytes16)((lower == (load16(p + 1) | 0x20)) & (lower == (load16(p + 2) | 0x20)) &
                     (lower == (load16(p + 3) | 0x20)));
}

FS_INLINE void copy_ascii(const uint8_t *p, bool lowercase, uint8_t *out) {
    bytes16 text = load16(p);
    text |= letters(text) & (uint8_t)(lowercase ? 0x20 : 0);
    memcpy(out, &text, sizeof text);
}

/* Adds to `word` the letters, digits and marks that come next. */
FS_INLINE spelled take_run(spelled word, const fs_text *text, bool lowercase) {
    const uint8_t *p = word.end;
    uint8_t *out = word.out;
    unsigned doubts = word.is_in_doubt;
    while (p < text->end) {
        if (*p < 0x80) {
            ptrdiff_t length = at_most(first_set(~alphanumerics(load16(p))), text->end - p);
            doubts |= first_set(stretched(p)) < length;
            copy_ascii(p, lowercase, out);
            p += length, out += length;
            if (length == 16) continue;
            if (p == text->end || *p < 0x80) break;
        }
        uint32_t previous = 0, n_repeats = 0, level = 1; /* a mark may fuse with ASCII */
        do {
            fs_char c = fs_decode_utf8(p, text->end);
            const fs_traits *traits = fs_traits_of(c.code);
            if (traits->reading != FS_AS_WORD) return (spelled){p, out, doubts || n_repeats > 2};
            doubts |= traits->tolerance <= level;
            level = traits->level;
            if (traits->properties & (lowercase ? FS_HAS_LOWER : 0)) {
                out = fs_encode_utf8(c.code = fs_lower(c.code), out);
            } else {
                memcpy(out, p, 4);
                out += c.next - p;
            }
            n_repeats += c.code == previous;
            previous = c.code, p = c.next;
        } while (p < text->end && *p >= 0x80);
        doubts |= n_repeats > 2;
    }
    return (spelled){p, out, doubts};
}

/* Whether `c`, at p, surely ends the word or hashtag that began at `start`. */
FS_INLINE bool ends_word(const uint8_t *start, const uint8_t *p, fs_char c, const fs_text *text) {
    if (c.kind < FS_EMOJI) return c.kind == FS_SPACE || fs_stands_alone(c, text);
    if (c.code >= 0x80 || fs_is_one_of(c.code, "!?\"()<>[]{}#|^~")) return true;
    fs_char next = fs_read_in(c.next, text);
    switch (c.code) {
    case ',': return next.kind != FS_DIGIT;
    case '.': /* not in a number, an address or "Mr." */
        return next.kind != FS_DIGIT && !fs_is_ascii_letter(next.code) &&
               !fs_is_one_of(next.code, "_+-") &&
               (p - start > 4 || !fs_match_abbreviation(start, text));
    case ':':
    case ';':
    case '\'': /* not in a time, a link, a contraction or the face "D:" */
        return (next.kind == FS_SPACE || fs_is_one_of(next.code, ".,!?\")")) && *start != 'D';
    case '-': return next.kind == FS_SPACE;
    default: return false;
    }
}

/* Runs with single hyphens, slashes or apostrophes between them, or a # and one run. */
FS_INLINE spelled take_word(const uint8_t *start, const fs_text *text, int rules, uint8_t *out) {
    bool is_hashtag = *start == '#';
    *out = '#';
    spelled word = {start + is_hashtag, out + is_hashtag, false};
    for (;;) {
        const uint8_t *run = word.end;
        word = take_run(word, text, rules & FS_LOWERCASE);
        if (word.end == run) return (spelled){0};
        if (ends_chunk(word.end, text->end)) return word;
        fs_char c = read_quickly(word.end, text);
        if (ends_word(start, word.end, c, text)) return word;
        bool joins =
            c.code == '-' || c.code == '/' || (c.code == '\'' && !(rules & FS_SPLIT_CONTRACTIONS));
        if (!joins || is_hashtag) return (spelled){0};
        *word.out++ = (uint8_t)c.code;
        word.end = c.next;
    }
}

/* Whether an ASCII mark starts nothing longer than its run, when `next` comes after it. */
FS_INLINE bool is_mere_punctuation(uint8_t mark, uint8_t next) {
    switch (mark) {
    case ',':
    case '!':
    case '?':
    case '"':
    case '/': return true;
    case '.': return next != '_' && !fs_is_ascii_digit(next);
    case '(':
    case ')':
    case '[':
    case ']': return !fs_is_one_of(next, "-':;=");
    case '\'': return !fs_is_ascii_letter(next) || !fs_is_one_of(next | 0x20, "smdrvl");
    case '<': return fs_is_ascii_letter(next) && (next | 0x20) != 'u';
    case '>': return next == '"' || (fs_is_ascii_letter(next) && next != 'B');
    default: return false;
    }
}

/* A few of ".,!?", or one other ASCII mark. */
FS_INLINE spelled take_punctuation(const uint8_t *p, const fs_text *text, uint8_t *out) {
    bytes16 bytes = load16(p);
    bytes16 stops = (bytes16)((bytes == '.') | (bytes == ',') | (bytes == '!') | (bytes == '?'));
    ptrdiff_t length = at_most(first_set(~stops), text->end - p);
    length += length == 0;
    const uint8_t *after = p + length;
    if (after < text->end && *after > ' ') {
        bool may_run_on = *after >= 0x80 || *after == *p || fs_is_one_of(*after, "&`");
        if (may_run_on || length == 16 || !is_mere_punctuation(*p, p[1])) return (spelled){0};
    }
    memcpy(out, &bytes, sizeof bytes);
    return (spelled){after, out + length, length > 3};
}

/* A Chinese or Japanese character, or a symbol before a space or a letter. */
FS_INLINE spelled take_character(fs_char c, const fs_text *text, uint8_t *out) {
    fs_kind next = read_quickly(c.next, text).kind;
    bool may_lead = c.code == FS_FULL_WIDTH_AT || fs_is_one_of(c.code, "@#$':;=<>\\");
    bool is_alone =
        c.kind < FS_EMOJI ? next != FS_MARK : next == FS_SPACE || (next == FS_LETTER && !may_lead);
    if (!is_alone) return (spelled){0};
    const fs_traits *traits = fs_traits_of(c.code);
    bool may_change = !traits->tolerance || traits->properties & FS_HAS_LOWER;
    return (spelled){c.next, fs_encode_utf8(c.code, out), may_change};
}

FS_INLINE spelled take_plain_token(const uint8_t *p, const fs_text *text, int rules, uint8_t *out) {
    if (!fs_is_ascii_alnum(*p) && !(*p == '#' && fs_is_alnum(fs_read_in(p + 1, text)))) {
        if (*p > ' ' && *p < 0x7F && !fs_is_one_of(*p, "&`")) {
            spelled marks = take_punctuation(p, text, out);
            if (marks.end) return marks;
        }
        fs_char c = read_quickly(p, text);
        if (c.kind <= FS_JOINER) return (spelled){0};
        if (c.kind >= FS_EMOJI || fs_stands_alone(c, text)) return take_character(c, text, out);
    }
    return take_word(p, text, rules, out);
}

#endif
