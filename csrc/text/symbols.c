/* Emoji, emoticons, arrows and runs of punctuation. */
#include "patterns.h"

enum { ZERO_WIDTH_JOINER = 0x200D, EMOJI_STYLE = 0xFE0F, KEYCAP = 0x20E3, ELLIPSIS = 0x2026 };

static bool is_skin_tone(uint32_t code) { return code - 0x1F3FB < 5; }

static const uint8_t *match_keycap(fs_char key, const uint8_t *end) {
    if (!fs_is_ascii_digit(key.code) && key.code != '#' && key.code != '*') return NULL;
    fs_char c = fs_read(key.next, end);
    if (c.code == EMOJI_STYLE) c = fs_read(c.next, end);
    return c.code == KEYCAP ? c.next : NULL;
}

const uint8_t *fs_match_emoji(const uint8_t *p, const uint8_t *end) {
    fs_char c = fs_read(p, end);
    if (c.kind == FS_FLAG_HALF) {
        fs_char second = fs_read(c.next, end);
        return second.kind == FS_FLAG_HALF ? second.next : c.next;
    }
    if (c.kind != FS_EMOJI) return match_keycap(c, end);
    for (p = c.next;; p = c.next) {
        uint32_t previous = c.code;
        c = fs_read(p, end);
        if (c.code == ZERO_WIDTH_JOINER) {
            c = fs_read(c.next, end);
            if (c.kind != FS_EMOJI) return p;
        } else if (c.code == previous ||
                   (c.kind != FS_JOINER && c.kind != FS_MARK && !is_skin_tone(c.code))) {
            return p;
        }
    }
}

static const uint8_t *unless_word_follows(const uint8_t *p, const uint8_t *end) {
    fs_char c = fs_read(p, end);
    return fs_is_alnum(c) || c.kind == FS_MARK ? NULL : p;
}

/* :)  ;-P  :'(  >:(  =]]] */
static const uint8_t *match_face(const uint8_t *p, const uint8_t *end, bool after_space) {
    fs_char eyes = fs_read(p, end);
    if (eyes.code == '>' && after_space) eyes = fs_read(eyes.next, end);
    fs_char c = fs_read(eyes.next, end);
    bool needs_nose = after_space && fs_is_one_of(eyes.code, "8B");
    if (needs_nose ? c.code != '-' : !fs_is_one_of(eyes.code, ":;=")) return NULL;
    if (c.code == '\'') c = fs_read(c.next, end);
    fs_char next = fs_read(c.next, end);
    if (fs_is_one_of(c.code, "-^") || (c.code == 'o' && fs_is_one_of(next.code, ")("))) c = next;

    const char *mouths = needs_nose         ? ")"
                         : eyes.code == '=' ? ")(][DPpOo/\\|"
                                            : ")(][}{DdPpOoSsXx3/\\|*$@><";
    if (!fs_is_one_of(c.code, mouths)) return NULL;
    p = fs_skip_run(c.next, end, c.code);
    return c.code == ')' ? p : unless_word_follows(p, end);
}

/* (:  )-:  D: */
static const uint8_t *match_mirrored_face(const uint8_t *p, const uint8_t *end) {
    fs_char c = fs_read(p, end);
    if (!fs_is_one_of(c.code, "()[]D")) return NULL;
    c = fs_read(fs_skip_run(p, end, c.code), end);
    if (fs_is_one_of(c.code, "-'")) c = fs_read(c.next, end);
    if (!fs_is_one_of(c.code, ":;=") || fs_is_one_of(fs_read(c.next, end).code, ")(-")) return NULL;
    return unless_word_follows(c.next, end);
}

/* ^_^  -.-  >.<  Those with letters for eyes are words already. */
static const uint8_t *match_upright_face(const uint8_t *p, const uint8_t *end) {
    enum { NOT_SIGN = 0xAC, BULLET = 0x2022 };
    fs_char left = fs_read(p, end), mouth = fs_read(left.next, end);
    if (!fs_is_one_of(left.code, "^-><*=;@~+.") && left.code != NOT_SIGN && left.code != BULLET)
        return NULL;
    if (mouth.code == left.code) return NULL;
    if (mouth.code == '_')
        p = fs_skip_run(left.next, end, '_');
    else if (mouth.code == '.' || (mouth.code == '-' && left.code != '.'))
        p = mouth.next;
    else
        return NULL;
    fs_char right = fs_read(p, end);
    return right.code == left.code || (left.code == '>' && right.code == '<') ? right.next : NULL;
}

/* <3  </3  <333 */
static const uint8_t *match_heart(const uint8_t *p, const uint8_t *end) {
    fs_char c = fs_read(p, end);
    if (c.code != '<') return NULL;
    c = fs_read(c.next, end);
    if (c.code == '/') c = fs_read(c.next, end);
    if (c.code != '3') return NULL;
    p = fs_skip_run(c.next, end, '3');
    return fs_read(p, end).kind == FS_DIGIT ? NULL : p;
}

const uint8_t *fs_match_emoticon(const uint8_t *p, const uint8_t *end, bool after_space) {
    static const char *const figures[] = {"\\m/", "\\o/", "¯\\_(ツ)_/¯", NULL};
    const uint8_t *match;
    if ((match = match_upright_face(p, end)) || (match = match_face(p, end, after_space)) ||
        (match = match_heart(p, end)) || (after_space && (match = match_mirrored_face(p, end))))
        return match;
    for (const char *const *figure = figures; *figure; figure++)
        if ((match = fs_skip_prefix(p, end, *figure))) return match;
    return NULL;
}

/* Marks of one family run together: "?!?", "-->". Any other mark runs only with itself. */
static uint32_t family(uint32_t code) {
    if (fs_is_one_of(code, ".,!?") || code == ELLIPSIS) return '.';
    return fs_is_one_of(code, "<-=>") ? '-' : code;
}

/* What a run leaves for the next token, as in "##tag" or "--<3". */
static bool interrupts_run(const uint8_t *p, const uint8_t *end) {
    fs_char c = fs_read(p, end), next = fs_read(c.next, end);
    if (fs_is_one_of(c.code, "#@$")) return fs_is_alnum(next);
    if (fs_is_one_of(c.code, ":;=")) return fs_is_one_of(next.code, ")(");
    return c.code == '<' && (next.code == '3' || fs_skip_prefix(p, end, "<user>") ||
                             fs_skip_prefix(p, end, "<url>"));
}

const uint8_t *fs_match_punctuation(const uint8_t *p, const uint8_t *end) {
    fs_char c = fs_read(p, end);
    uint32_t run = family(c.code);
    do {
        p = c.next;
        c = fs_read(p, end);
    } while (c.kind == FS_MARK || (family(c.code) == run && !interrupts_run(p, end)));
    return p;
}
