/* Emoji, emoticons, arrows and runs of punctuation. */
#include "patterns.h"

enum { ZERO_WIDTH_JOINER = 0x200D, KEYCAP = 0x20E3, ELLIPSIS = 0x2026 };

static bool is_skin_tone(uint32_t code) { return code - 0x1F3FB < 5; }

/* The character at p, with any variation selectors after it: from version 2, they count for
 * nothing. */
static fs_char read_styled(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_read_in(p, text);
    if (text->version == 1) return c;
    for (fs_char style; fs_is_style((style = fs_read_in(c.next, text)).code);) c.next = style.next;
    return c;
}

static const uint8_t *match_keycap(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_read_in(read_styled(p, text).next, text);
    if (c.code == FS_EMOJI_STYLE) c = fs_read_in(c.next, text);
    return c.code == KEYCAP ? c.next : NULL;
}

const uint8_t *fs_match_emoji(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_read_in(p, text);
    if (fs_is_ascii_digit(c.code) || c.code == '#' || c.code == '*') return match_keycap(p, text);
    if (c.kind != FS_EMOJI && c.kind != FS_FLAG_HALF) return NULL;
    c = read_styled(p, text);
    if (c.kind == FS_FLAG_HALF) {
        fs_char second = read_styled(c.next, text);
        return second.kind == FS_FLAG_HALF ? second.next : c.next;
    }
    for (p = c.next;; p = c.next) {
        uint32_t previous = c.code;
        c = read_styled(p, text);
        if (c.code == ZERO_WIDTH_JOINER) {
            c = read_styled(c.next, text);
            if (c.kind != FS_EMOJI) return p;
        } else if (c.code == previous ||
                   (c.kind != FS_JOINER && c.kind != FS_MARK && !is_skin_tone(c.code))) {
            return p;
        }
    }
}

static const uint8_t *unless_word_follows(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_read_in(p, text);
    return (fs_is_alnum(c) && !fs_stands_alone(c, text)) || c.kind == FS_MARK ? NULL : p;
}

/* :)  ;-P  :'(  >:(  =]]] */
static const uint8_t *match_face(const uint8_t *p, const fs_text *text, bool after_space) {
    fs_char eyes = fs_read_in(p, text);
    if (eyes.code == '>' && after_space) eyes = fs_read_in(eyes.next, text);
    fs_char c = fs_read_in(eyes.next, text);
    bool needs_nose = after_space && fs_is_one_of(eyes.code, "8B");
    if (needs_nose ? c.code != '-' : !fs_is_one_of(eyes.code, ":;=")) return NULL;
    if (c.code == '\'') c = fs_read_in(c.next, text);
    fs_char next = fs_read_in(c.next, text);
    if (fs_is_one_of(c.code, "-^") || (c.code == 'o' && fs_is_one_of(next.code, ")("))) c = next;

    bool is_mouth = needs_nose         ? c.code == ')'
                    : eyes.code == '=' ? fs_is_one_of(c.code, ")(][DPpOo/\\|")
                                       : fs_is_one_of(c.code, ")(][}{DdPpOoSsXx3/\\|*$@><");
    if (!is_mouth) return NULL;
    p = fs_skip_run(c.next, text, c.code);
    return c.code == ')' ? p : unless_word_follows(p, text);
}

/* (:  )-:  D: */
static const uint8_t *match_mirrored_face(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_read_in(p, text);
    if (!fs_is_one_of(c.code, "()[]D")) return NULL;
    c = fs_read_in(fs_skip_run(p, text, c.code), text);
    if (fs_is_one_of(c.code, "-'")) c = fs_read_in(c.next, text);
    if (!fs_is_one_of(c.code, ":;=") || fs_is_one_of(fs_read_in(c.next, text).code, ")(-"))
        return NULL;
    return unless_word_follows(c.next, text);
}

/* ^_^  -.-  >.<  Those with letters for eyes are words already. */
static const uint8_t *match_upright_face(const uint8_t *p, const fs_text *text) {
    enum { NOT_SIGN = 0xAC, BULLET = 0x2022 };
    fs_char left = fs_read_in(p, text);
    fs_char mouth = fs_read_in(left.next, text);
    if (!fs_is_one_of(left.code, "^-><*=;@~+.") && left.code != NOT_SIGN && left.code != BULLET)
        return NULL;
    if (mouth.code == left.code) return NULL;
    if (mouth.code == '_')
        p = fs_skip_run(left.next, text, '_');
    else if (mouth.code == '.' || (mouth.code == '-' && left.code != '.'))
        p = mouth.next;
    else
        return NULL;
    fs_char right = fs_read_in(p, text);
    return right.code == left.code || (left.code == '>' && right.code == '<') ? right.next : NULL;
}

/* <3  </3  <333 */
static const uint8_t *match_heart(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_read_in(p, text);
    if (c.code != '<') return NULL;
    c = fs_read_in(c.next, text);
    if (c.code == '/') c = fs_read_in(c.next, text);
    if (c.code != '3') return NULL;
    p = fs_skip_run(c.next, text, '3');
    return fs_read_in(p, text).kind == FS_DIGIT ? NULL : p;
}

const uint8_t *fs_match_emoticon(const uint8_t *p, const fs_text *text, bool after_space) {
    static const char *const figures[] = {"\\m/", "\\o/", "¯\\_(ツ)_/¯", NULL};
    if (fs_is_ascii_letter(*p) && *p != 'B' && *p != 'D') return NULL; /* a short cut for words */
    const uint8_t *match;
    if ((match = match_upright_face(p, text)) || (match = match_face(p, text, after_space)) ||
        (match = match_heart(p, text)) || (after_space && (match = match_mirrored_face(p, text))))
        return match;
    for (const char *const *figure = figures; *figure; figure++)
        if ((match = fs_skip_prefix(p, text, *figure))) return match;
    return NULL;
}

/* Marks of one family run together: "?!?", "-->". Any other mark runs only with itself. */
static uint32_t family(uint32_t code) {
    if (fs_is_one_of(code, ".,!?") || code == ELLIPSIS) return '.';
    return fs_is_one_of(code, "<-=>") ? '-' : code;
}

/* What a run leaves for the next token, as in "##tag" or "--<3". */
static bool interrupts_run(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_read_in(p, text);
    fs_char next = fs_read_in(c.next, text);
    if (fs_is_one_of(c.code, "#@$")) return fs_is_alnum(next);
    if (fs_is_one_of(c.code, ":;=")) return fs_is_one_of(next.code, ")(");
    return c.code == '<' && (next.code == '3' || fs_skip_prefix(p, text, "<user>") ||
                             fs_skip_prefix(p, text, "<url>"));
}

const uint8_t *fs_match_punctuation(const uint8_t *p, const fs_text *text) {
    fs_char c = read_styled(p, text);
    uint32_t run = family(c.code);
    do {
        p = c.next;
        c = read_styled(p, text);
    } while (c.kind == FS_MARK || (family(c.code) == run && !interrupts_run(p, text)));
    return p;
}
