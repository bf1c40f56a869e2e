#include "json.h"

#include <string.h>

#include "bytes.h"

/* Each skip_ function takes and returns NULL for a malformed record. */

static const uint8_t *skip_space(const uint8_t *p, const uint8_t *end) {
    while (p && p < end && fs_is_ascii_space(*p)) p++;
    return p;
}

static const uint8_t *skip_mark(const uint8_t *p, const uint8_t *end, uint8_t mark) {
    p = skip_space(p, end);
    return p && p < end && *p == mark ? p + 1 : NULL;
}

/* From just after the opening quote to just after the closing one. */
static inline const uint8_t *skip_string(const uint8_t *p, const uint8_t *end) {
    while (p && p < end) {
        bytes16 text = load16(p);
        ptrdiff_t plain = first_set((bytes16)((text == '"') | (text == '\\')));
        p += plain;
        if (plain == 16 || p >= end) continue;
        if (*p == '"') return p + 1;
        p += 2;
    }
    return NULL;
}

static const uint8_t *skip_value(const uint8_t *p, const uint8_t *end, int outer_levels) {
    if (p == end) return NULL;
    if (*p == '"') return skip_string(p + 1, end);
    if (*p != '{' && *p != '[') {
        const uint8_t *start = p;
        while (p < end && (fs_is_ascii_alnum(*p) || *p == '-' || *p == '+' || *p == '.')) p++;
        return p > start ? p : NULL;
    }
    for (int depth = 0; p && p < end;) {
        uint8_t c = *p++;
        if (c == '"')
            p = skip_string(p, end);
        else if ((c | 0x20) == '{' && ++depth + outer_levels > FS_JSON_MAX_DEPTH)
            return NULL; /* square brackets differ from braces in that one bit */
        else if ((c | 0x20) == '}' && --depth == 0)
            return p;
    }
    return NULL;
}

typedef struct {
    const uint8_t *value; /* the opening quote of the best string so far */
    const char *field;    /* its name, or the end of the list */
} best_text;

/* Walks the object at p, whose own dotted name is the first `depth` bytes of `path`. It enters an
 * inner object only on the way to a field, so the names bound the recursion, and no record can. */
static const uint8_t *search_object(const uint8_t *p, const uint8_t *end, const char *fields,
                                    const char *path, size_t depth, int level, best_text *best) {
    const uint8_t *next;
    p = skip_mark(p, end, '{');
    if ((next = skip_mark(p, end, '}'))) return next;
    for (;; p = next) {
        const uint8_t *key = skip_mark(p, end, '"'), *key_end = skip_string(key, end);
        const uint8_t *value = skip_space(skip_mark(key_end, end, ':'), end);
        if (!value || value == end) return NULL;
        size_t length = depth + (size_t)(key_end - 1 - key);
        const char *inner = NULL;
        for (const char *field = fields; field < best->field; field += strlen(field) + 1) {
            if (strlen(field) < length || memcmp(field, path, depth) ||
                memcmp(field + depth, key, length - depth))
                continue;
            if (!field[length] && *value == '"') *best = (best_text){value, field};
            if (field[length] == '.' && *value == '{') inner = field;
        }
        p = inner ? search_object(value, end, fields, inner, length + 1, level + 1, best)
                  : skip_value(value, end, level);
        if (!(next = skip_mark(p, end, ','))) return skip_mark(p, end, '}');
    }
}

/* The code of a \uXXXX at p, or a number too large to be one. The closing quote ends the look. */
static uint32_t read_escape(const uint8_t *p) {
    if (p[0] != '\\' || p[1] != 'u') return UINT32_MAX;
    uint32_t code = 0;
    for (int i = 2; i < 6; i++) {
        if (fs_hex_value(p[i]) > 15) return UINT32_MAX;
        code = code * 16 + fs_hex_value(p[i]);
    }
    return code;
}

ptrdiff_t fs_json_unescape(const uint8_t *p, bool keeps_surrogates, uint8_t *start) {
    static const char names[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    uint8_t *out = start;
    while (*p != '"') {
        const char *name;
        if (*p != '\\') {
            const uint8_t *run = p;
            for (ptrdiff_t n_plain = 16; n_plain == 16; p += n_plain)
                n_plain = first_set((bytes16)((load16(p) == '"') | (load16(p) == '\\')));
            memcpy(out, run, (size_t)(p - run));
            out += p - run;
        } else if (p[1] != 'u' && (name = memchr(names, p[1], sizeof names - 1))) {
            *out++ = (uint8_t)meanings[name - names], p += 2;
        } else {
            uint32_t code = read_escape(p), low;
            if (code == UINT32_MAX) return FS_JSON_MALFORMED;
            p += 6;
            if (code - 0xD800 < 0x400 && (low = read_escape(p) - 0xDC00) < 0x400)
                code = 0x10000 + ((code - 0xD800) << 10) + low, p += 6;
            if (code - 0xD800 < 0x800 && !keeps_surrogates) code = FS_REPLACEMENT;
            out = fs_encode_utf8(code, out);
        }
    }
    return out - start;
}

ptrdiff_t fs_json_text(const uint8_t *record, const uint8_t *end, const char *fields,
                       uint8_t *out) {
    best_text best = {NULL, fields};
    while (*best.field) best.field += strlen(best.field) + 1;
    if (skip_space(search_object(record, end, fields, fields, 0, 1, &best), end) != end)
        return FS_JSON_MALFORMED;
    return best.value ? fs_json_unescape(best.value + 1, false, out) : FS_JSON_MISSING;
}
