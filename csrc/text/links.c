/* Links, e-mail addresses and mentions. */
#include <string.h>

#include "patterns.h"

enum { LONGEST_HOST = 128, LONGEST_MAILBOX = 64, TWITTER_CODE = 10, FIRST_OTHER_SCRIPT = 0x370 };

typedef struct {
    const uint8_t *previous_label;
    const uint8_t *last_label;
    const uint8_t *end;
} host;

/* Labels joined by single dots. `previous_label` is NULL when there is only one. */
static host scan_host(const uint8_t *p, const fs_text *text) {
    const uint8_t *end = text->end - p > LONGEST_HOST ? p + LONGEST_HOST : text->end;
    host found = {NULL, p, p};
    for (;;) {
        while (p < end && (fs_is_ascii_alnum(*p) || *p == '-')) p++;
        found.end = p;
        if (end - p < 2 || *p != '.' || !fs_is_ascii_alnum(p[1])) break;
        found.previous_label = found.last_label;
        found.last_label = ++p;
    }
    while (found.end > found.last_label && found.end[-1] == '-') found.end--;
    return found;
}

static bool ends_in_letters(host name) {
    if (!name.previous_label || name.end - name.last_label < 2) return false;
    for (const uint8_t *p = name.last_label; p < name.end; p++)
        if (!fs_is_ascii_letter(*p)) return false;
    return true;
}

/* People leave out the space after a full stop, so "home.it" needs more evidence than its dot. */
static bool is_bare_link(host name, const fs_text *text) {
    static const char *const sure[] = {"com",  "org", "net", "edu", "gov",
                                       "info", "biz", "io",  NULL};
    static const char *const national[] = {"co", "com", "org", "net", "edu", "gov", "ac", NULL};
    if (!ends_in_letters(name)) return false;
    if (fs_is_listed(name.last_label, name.end, sure)) return true;
    if (name.end - name.last_label != 2) return false;
    bool has_path =
        text->end - name.end >= 2 && name.end[0] == '/' && fs_is_ascii_alnum(name.end[1]);
    return has_path || fs_is_listed(name.previous_label, name.last_label - 1, national);
}

/* From version 3, a link ends where text in another script runs on from it. A script that is
 * written with spaces may still spell a whole part of the link, as in "/wiki/Москва". */
static bool starts_other_script(const uint8_t *p, fs_char c, const fs_text *text) {
    enum { THAI = 0xE00, MORE_LATIN = 0x1E00, LEAD_OF_VARIANTS = 0xEF };
    if (text->version < 3) return false;
    if (*p >= LEAD_OF_VARIANTS || (c.code >= THAI && c.code - MORE_LATIN >= 0x100)) return true;
    return FIRST_OTHER_SCRIPT <= c.code && c.code < THAI && fs_is_ascii_alnum(p[-1]);
}

/* The rest of a link, less the punctuation of the sentence around it. */
static const uint8_t *skip_link_body(const uint8_t *p, const fs_text *text) {
    const uint8_t *link_end = p;
    int open_brackets = 0;
    for (fs_char c; (c = fs_read_in(p, text)).kind != FS_SPACE; p = c.next) {
        if (starts_other_script(p, c, text)) break;
        if (fs_is_alnum(c)) {
            link_end = c.next;
            continue;
        }
        if (c.code >= 0x80 ? c.kind != FS_MARK : fs_is_one_of(c.code, "<>\"")) break;
        if (c.code == '.' && fs_read_in(c.next, text).code == '.') break;
        if (c.code == '(') open_brackets = 1;
        if (c.code == ')' && open_brackets-- == 0) break;
        if (!fs_is_one_of(c.code, ".,:;!?'([]{}*|")) link_end = c.next;
    }
    return link_end;
}

const uint8_t *fs_skip_scheme(const uint8_t *p, const fs_text *text) {
    const uint8_t *body = fs_skip_prefix(p, text, "https://");
    return body ? body : fs_skip_prefix(p, text, "http://");
}

/* Where `suffix` starts if the bytes from p to end finish with it, else NULL. */
static inline const uint8_t *find_suffix(const uint8_t *p, const uint8_t *end, const char *suffix) {
    ptrdiff_t length = (ptrdiff_t)strlen(suffix);
    const fs_text whole = {.start = p, .end = end};
    return end - p >= length && fs_skip_prefix(end - length, &whole, suffix) ? end - length : NULL;
}

/* Ten letters and digits that are no word. Other shorteners end in "t.co", with shorter codes. */
static bool has_twitter_code(host name, const fs_text *text) {
    const uint8_t *code = fs_skip_prefix(name.end, text, "/");
    const uint8_t *p = code;
    if (!code) return false;
    bool is_word = true;
    for (; p < text->end && p - code <= TWITTER_CODE && fs_is_ascii_alnum(*p); p++)
        is_word &= *p >= 'a';
    return p - code == TWITTER_CODE && !is_word;
}

/* The start of a well-known host that ends `name`, and that hardly ends any other, or NULL. */
static const uint8_t *find_known_host(const uint8_t *p, host name, const fs_text *text) {
    static const char *const hosts[] = {"pic.twitter.com", "pic.x.com", "bit.ly",
                                        "youtu.be",        "goo.gl",    NULL};
    for (const char *const *known = hosts; *known; known++) {
        const uint8_t *start = find_suffix(p, name.end, *known);
        if (start) return start;
    }
    return has_twitter_code(name, text) ? find_suffix(p, name.end, "t.co") : NULL;
}

static bool word_goes_on(host name, const fs_text *text) {
    fs_char after = fs_read_in(name.end, text);
    return (fs_is_alnum(after) || after.kind == FS_MARK) &&
           !starts_other_script(name.end, after, text);
}

const uint8_t *fs_find_glued_link(const uint8_t *p, const uint8_t *dot, const fs_text *text) {
    if (text->version == 1 || text->end - dot < 2 || *dot != '.' || !fs_is_ascii_alnum(dot[1]))
        return NULL;
    host name = scan_host(dot - 1, text);
    if (!is_bare_link(name, text) || word_goes_on(name, text)) return NULL;
    const uint8_t *start = find_known_host(p, name, text);
    /* "awww.com" is one name, so "www." must have a whole other after it. */
    bool has_own_name = name.previous_label > dot && !fs_skip_prefix(dot + 1, text, "www.");
    if (!start && has_own_name) start = find_suffix(p, dot, "www");
    return start && p < start && start < dot ? start : NULL;
}

static bool holds_glued_link(const uint8_t *p, host name, const fs_text *text) {
    if (text->version == 1 || fs_skip_prefix(p, text, "www.")) return false;
    const uint8_t *known = find_known_host(p, name, text);
    if (known) return known > p;
    for (const uint8_t *dot = p; dot < name.previous_label; dot++)
        if (*dot == '.' && find_suffix(p, dot, "www")) return true;
    return false;
}

const uint8_t *fs_match_link(const uint8_t *p, const fs_text *text) {
    const uint8_t *body = fs_skip_scheme(p, text);
    if (body) return skip_link_body(body, text);
    host name = scan_host(p, text);
    bool has_www = fs_skip_prefix(p, text, "www.") && name.previous_label != p;
    if (!(has_www && ends_in_letters(name)) && !is_bare_link(name, text)) return NULL;
    if (word_goes_on(name, text) || holds_glued_link(p, name, text)) return NULL;
    return fs_read_in(name.end, text).code == '/' ? skip_link_body(name.end, text) : name.end;
}

const uint8_t *fs_match_email(const uint8_t *p, const fs_text *text) {
    const uint8_t *limit = text->end - p > LONGEST_MAILBOX ? p + LONGEST_MAILBOX : text->end;
    for (; p < limit && (fs_is_ascii_alnum(*p) || fs_is_one_of(*p, "._+-")); p++)
        if (*p == '.' && p[-1] == '.') return NULL;
    if (text->end - p < 2 || *p != '@' || p[-1] == '.' || !fs_is_ascii_alnum(p[1])) return NULL;
    host name = scan_host(p + 1, text);
    return ends_in_letters(name) ? name.end : NULL;
}

const uint8_t *fs_match_mention(const uint8_t *p, const fs_text *text) {
    fs_char at = fs_read_in(p, text);
    if (at.code != '@' && at.code != FS_FULL_WIDTH_AT) return NULL;
    bool has_name = false;
    fs_char c;
    for (p = at.next;; p = c.next) {
        c = fs_read_in(p, text);
        if (!fs_is_alnum(c) && c.kind != FS_MARK && c.code != '_') break;
        /* Scripts without spaces run straight on from a name. */
        if (c.code >= FIRST_OTHER_SCRIPT || fs_starts_scheme(p, text)) break;
        has_name |= fs_is_alnum(c);
    }
    return has_name ? p : NULL;
}
