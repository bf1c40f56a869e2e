/* Links, e-mail addresses and mentions. */
#include "patterns.h"

enum { LONGEST_HOST = 128, LONGEST_MAILBOX = 64 };

typedef struct {
    const uint8_t *previous_label, *last_label, *end;
} host;

/* Labels joined by single dots. `previous_label` is NULL when there is only one. */
static host scan_host(const uint8_t *p, const uint8_t *end) {
    if (end - p > LONGEST_HOST) end = p + LONGEST_HOST;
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
static bool is_bare_link(host name, const uint8_t *end) {
    static const char *const sure[] = {"com",  "org", "net", "edu", "gov",
                                       "info", "biz", "io",  NULL};
    static const char *const national[] = {"co", "com", "org", "net", "edu", "gov", "ac", NULL};
    if (!ends_in_letters(name)) return false;
    if (fs_is_listed(name.last_label, name.end, sure)) return true;
    if (name.end - name.last_label != 2) return false;
    bool has_path = end - name.end >= 2 && name.end[0] == '/' && fs_is_ascii_alnum(name.end[1]);
    return has_path || fs_is_listed(name.previous_label, name.last_label - 1, national);
}

/* The rest of a link, less the punctuation of the sentence around it. */
static const uint8_t *skip_link_body(const uint8_t *p, const uint8_t *end) {
    const uint8_t *link_end = p;
    int open_brackets = 0;
    for (fs_char c; (c = fs_read(p, end)).kind != FS_SPACE; p = c.next) {
        if (c.code >= 0x80 ? !fs_is_alnum(c) && c.kind != FS_MARK : fs_is_one_of(c.code, "<>\""))
            break;
        if (c.code == '.' && fs_read(c.next, end).code == '.') break;
        if (c.code == '(') open_brackets = 1;
        if (c.code == ')' && open_brackets-- == 0) break;
        if (!fs_is_one_of(c.code, ".,:;!?'([]{}*|")) link_end = c.next;
    }
    return link_end;
}

static const uint8_t *skip_scheme(const uint8_t *p, const uint8_t *end) {
    const uint8_t *body = fs_skip_prefix(p, end, "https://");
    return body ? body : fs_skip_prefix(p, end, "http://");
}

bool fs_starts_scheme(const uint8_t *p, const uint8_t *end) { return skip_scheme(p, end) != NULL; }

const uint8_t *fs_match_link(const uint8_t *p, const uint8_t *end) {
    const uint8_t *body = skip_scheme(p, end);
    if (body) return skip_link_body(body, end);
    host name = scan_host(p, end);
    bool has_www = fs_skip_prefix(p, end, "www.") && name.previous_label != p;
    if (!(has_www && ends_in_letters(name)) && !is_bare_link(name, end)) return NULL;
    fs_char after = fs_read(name.end, end);
    if (fs_is_alnum(after) || after.kind == FS_MARK) return NULL;
    return after.code == '/' ? skip_link_body(name.end, end) : name.end;
}

const uint8_t *fs_match_email(const uint8_t *p, const uint8_t *end) {
    const uint8_t *limit = end - p > LONGEST_MAILBOX ? p + LONGEST_MAILBOX : end;
    for (; p < limit && (fs_is_ascii_alnum(*p) || fs_is_one_of(*p, "._+-")); p++)
        if (*p == '.' && p[-1] == '.') return NULL;
    if (end - p < 2 || *p != '@' || p[-1] == '.' || !fs_is_ascii_alnum(p[1])) return NULL;
    host name = scan_host(p + 1, end);
    return ends_in_letters(name) ? name.end : NULL;
}

const uint8_t *fs_match_mention(const uint8_t *p, const uint8_t *end) {
    enum { FULL_WIDTH_AT = 0xFF20 };
    fs_char at = fs_read(p, end);
    if (at.code != '@' && at.code != FULL_WIDTH_AT) return NULL;
    bool has_name = false;
    fs_char c;
    for (p = at.next;; p = c.next) {
        c = fs_read(p, end);
        if (!fs_is_alnum(c) && c.kind != FS_MARK && c.code != '_') break;
        /* Scripts without spaces run straight on from a name. */
        if (c.code >= 0x370 || fs_starts_scheme(p, end)) break;
        has_name |= fs_is_alnum(c);
    }
    return has_name ? p : NULL;
}
