#include "records.h"

#include "bytes.h"

/* Python has limits of its own on both, and gets whatever passes these. */
enum { MAX_DEPTH = 64, MAX_NUMBER_BYTES = 100 };
enum { OUTERMOST = -1, UNNAMED = -2 };

/* Each skip_ function returns NULL if the line is odd. None goes past a line feed. */

static inline const uint8_t *skip_space(const uint8_t *p) {
    while (*p <= ' ' && (*p == ' ' || *p == '\t' || *p == '\r')) p++;
    return p;
}

static inline bool is_tail(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* Characters outside ASCII, up to the next that is inside it. */
static inline const uint8_t *skip_wide(const uint8_t *p) {
    while (*p >= 0x80) {
        if (*p < 0xC2 || *p > 0xF4 || !is_tail(p[1])) return NULL;
        if (*p < 0xE0) {
            p += 2;
        } else if (*p < 0xF0) {
            uint32_t top = (p[0] & 0xFu) << 6 | (p[1] & 0x3Fu);
            if (top < 0x800 >> 6 || top >> 5 == 0xD800 >> 11 || !is_tail(p[2])) return NULL;
            p += 3;
        } else {
            uint32_t plane = (p[0] & 7u) << 2 | (p[1] >> 4 & 3u);
            if (plane < 1 || plane > 16 || !is_tail(p[2]) || !is_tail(p[3])) return NULL;
            p += 4;
        }
    }
    return p;
}

static inline const uint8_t *skip_escape(const uint8_t *p) {
    switch (p[1]) {
    case 'u':
        for (int i = 2; i < 6; i++)
            if (fs_hex_value(p[i]) > 15) return NULL;
        return p + 6;
    case '"':
    case '\\':
    case '/':
    case 'b':
    case 'f':
    case 'n':
    case 'r':
    case 't': return p + 2;
    default: return NULL;
    }
}

/* From just after the opening quote to just after the closing one. */
static inline const uint8_t *skip_string(const uint8_t *p, bool *has_escapes) {
    typedef int8_t signed16 __attribute__((vector_size(16)));
    while (p) {
        bytes16 text = load16(p);
        /* As signed bytes, all outside ASCII are below the space too. */
        ptrdiff_t n_plain =
            first_set((bytes16)((text == '"') | (text == '\\') | ((signed16)text < ' ')));
        if (n_plain == 16) {
            p += 16; /* a constant, so that the next load need not wait for this one */
            continue;
        }
        p += n_plain;
        if (*p == '"') return p + 1;
        if (*p < ' ') return NULL;
        *has_escapes |= *p == '\\';
        p = *p == '\\' ? skip_escape(p) : skip_wide(p);
    }
    return NULL;
}

static inline uint32_t escaped_code(const uint8_t *p) {
    uint32_t code = 0;
    for (int i = 2; i < 6; i++) code = code * 16 + fs_hex_value(p[i]);
    return code;
}

/* Of a string that `skip_string` has passed. Half a surrogate pair is kept, as Python keeps it. */
static size_t unescape(const uint8_t *p, uint8_t *start) {
    static const uint8_t controls[128] = {
        ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    for (uint8_t *out = start;;) {
        bytes16 text = load16(p);
        ptrdiff_t n_plain = first_set((bytes16)((text == '"') | (text == '\\')));
        memcpy(out, &text, sizeof text);
        if (n_plain == 16) {
            p += 16;
            out += 16;
            continue;
        }
        p += n_plain;
        out += n_plain;
        if (*p == '"') return (size_t)(out - start);
        for (; *p == '\\' && p[1] == 'u'; p += 6) {
            uint32_t code = escaped_code(p), low;
            bool may_pair = code - 0xD800 < 0x400 && p[6] == '\\' && p[7] == 'u';
            if (may_pair && (low = escaped_code(p + 6) - 0xDC00) < 0x400) {
                code = 0x10000 + ((code - 0xD800) << 10) + low;
                p += 6;
            }
            out = fs_encode_utf8(code, out);
        }
        if (*p == '\\') {
            *out++ = controls[p[1]] ? controls[p[1]] : p[1];
            p += 2;
        }
    }
}

static inline const uint8_t *skip_digits(const uint8_t *p) {
    for (const uint8_t *start = p;; p += 16) {
        ptrdiff_t n_digits = first_set((bytes16)(load16(p) - '0' > 9));
        if (n_digits < 16) return p + n_digits > start ? p + n_digits : NULL;
    }
}

static inline const uint8_t *skip_number(const uint8_t *start) {
    const uint8_t *p = start + (*start == '-');
    p = *p == '0' ? p + 1 : skip_digits(p);
    if (p && *p == '.') p = skip_digits(p + 1);
    if (p && (*p | 0x20) == 'e') p = skip_digits(p + 1 + (p[1] == '+' || p[1] == '-'));
    return p && p - start <= MAX_NUMBER_BYTES ? p : NULL;
}

typedef struct {
    const fs_record_format *format;
    uint8_t *unescaped;
    uint64_t name_lengths; /* a bit for each, modulo 64 */
    /* Of the record at hand: */
    uint64_t names_seen;
    int rank;
    const uint8_t *value;
    const uint8_t *value_end;
    bool has_escapes;
} scanner;

static inline int find_name(const scanner *s, int parent, const uint8_t *key, size_t length) {
    if (!(s->name_lengths >> length % 64 & 1)) return UNNAMED;
    for (int i = 0; i < s->format->n_names; i++) {
        const fs_name *name = s->format->names + i;
        if (name->length != length || name->parent != parent) continue;
        size_t n_same = 0;
        while (n_same < length && name->bytes[n_same] == key[n_same]) n_same++;
        if (n_same == length) return i;
    }
    return UNNAMED;
}

static const uint8_t *skip_array(scanner *s, const uint8_t *p, int depth);
static const uint8_t *skip_object(scanner *s, const uint8_t *p, int name, int depth);

static inline const uint8_t *skip_value(scanner *s, const uint8_t *p, int name, int depth,
                                        bool *has_escapes) {
    if (*p == '"') return skip_string(p + 1, has_escapes);
    if (*p == '-' || fs_is_ascii_digit(*p)) return skip_number(p);
    if (!memcmp(p, "null", 4) || !memcmp(p, "true", 4)) return p + 4;
    if (!memcmp(p, "false", 5)) return p + 5;
    if (depth == MAX_DEPTH) return NULL;
    if (*p == '[') return skip_array(s, p, depth + 1);
    return *p == '{' ? skip_object(s, p, name, depth + 1) : NULL;
}

static const uint8_t *skip_array(scanner *s, const uint8_t *p, int depth) {
    bool has_escapes = false;
    p = skip_space(p + 1);
    if (*p == ']') return p + 1;
    while ((p = skip_value(s, p, UNNAMED, depth, &has_escapes))) {
        p = skip_space(p);
        if (*p != ',') return *p == ']' ? p + 1 : NULL;
        p = skip_space(p + 1);
    }
    return NULL;
}

/* `parent` is the number of the object's own name. */
static const uint8_t *skip_object(scanner *s, const uint8_t *p, int parent, int depth) {
    p = skip_space(p + 1);
    if (*p == '}') return p + 1;
    for (size_t n_keys = 1; *p == '"' && n_keys <= s->format->max_keys; n_keys++) {
        const uint8_t *key = p + 1;
        bool has_escapes = false;
        if (!(p = skip_string(key, &has_escapes))) return NULL;
        int number = UNNAMED;
        if (parent != UNNAMED) {
            size_t length = has_escapes ? unescape(key, s->unescaped) : (size_t)(p - 1 - key);
            number = find_name(s, parent, has_escapes ? s->unescaped : key, length);
        }
        p = skip_space(p);
        if (*p != ':') return NULL;
        const uint8_t *value = skip_space(p + 1);
        has_escapes = false;
        if (!(p = skip_value(s, value, number, depth, &has_escapes))) return NULL;
        if (number != UNNAMED) {
            const fs_name *name = s->format->names + number;
            /* Of two keys that are the same, the later would undo the earlier. */
            if (name->is_odd || s->names_seen >> number & 1) return NULL;
            s->names_seen |= UINT64_C(1) << number;
            if (name->rank < s->rank && *value != 'n') {
                s->rank = name->rank;
                s->value = value;
                s->value_end = p;
                s->has_escapes = has_escapes;
            }
        }
        p = skip_space(p);
        if (*p == '}') return p + 1;
        if (*p != ',') return NULL;
        p = skip_space(p + 1);
    }
    return NULL;
}

/* These two return the line feed. This one leaves `text` NULL if the record has none. */
static const uint8_t *read_record(scanner *s, const uint8_t *p, fs_record *record) {
    s->names_seen = 0;
    s->rank = FS_NO_RANK;
    s->value = NULL;
    if (*p != '{' || !(p = skip_object(s, p, OUTERMOST, 1))) return NULL;
    p = skip_space(p);
    if (*p != '\n') return NULL;
    if (!s->value) return s->format->needs_text ? NULL : p;
    if (*s->value != '"') return NULL;
    record->text = s->value + 1;
    record->length = (size_t)(s->value_end - s->value - 2);
    if (s->has_escapes) {
        record->length = unescape(record->text, s->unescaped);
        record->text = s->unescaped;
        s->unescaped += record->length;
    }
    return p;
}

static const uint8_t *read_line(const uint8_t *line, fs_record *record) {
    if (!memcmp(line, "\xEF\xBB\xBF", 3)) return NULL;
    const uint8_t *p = line;
    while (*p != '\n') {
        bytes16 text = load16(p);
        ptrdiff_t n_plain = first_set((bytes16)((text == '\n') | (text >= 0x80)));
        if (n_plain == 16)
            p += 16;
        else if (!(p = skip_wide(p + n_plain)))
            return NULL;
    }
    record->text = line;
    record->length = (size_t)(p - line);
    while (record->length && line[record->length - 1] == '\r') record->length--;
    return p;
}

fs_scanned fs_scan_records(const fs_record_format *format, const uint8_t *block, size_t length,
                           fs_record *records, fs_odd_run *runs, uint8_t *unescaped) {
    scanner s = {.format = format, .unescaped = unescaped};
    for (int i = 0; i < format->n_names; i++)
        s.name_lengths |= UINT64_C(1) << format->names[i].length % 64;
    fs_scanned found = {0};
    const uint8_t *line = block, *end = block + length;
    for (int64_t n_lines = 0; line < end; n_lines++) {
        fs_record record = {.line = line};
        const uint8_t *feed = format->names ? skip_space(line) : line;
        bool is_blank = format->names && *feed == '\n';
        if (!is_blank)
            feed = format->names ? read_record(&s, feed, &record) : read_line(line, &record);
        bool is_odd = !feed || (size_t)(feed - line) >= format->max_line_bytes;
        if (!feed) feed = memchr(line, '\n', (size_t)(end - line));
        record.line_end = feed && feed < end ? feed + 1 : end;
        if (is_odd) {
            if (!found.n_runs || runs[found.n_runs - 1].n_records_before < found.n_records)
                runs[found.n_runs++] = (fs_odd_run){found.n_records, n_lines, line - block, 0};
            runs[found.n_runs - 1].end = record.line_end - block;
        } else if (!is_blank) {
            found.n_missing += !record.text;
            found.n_text_bytes += (int64_t)record.length;
            if (!record.text) record.text = line;
            records[found.n_records++] = record;
        }
        line = record.line_end;
    }
    return found;
}

size_t fs_cut_lines(const uint8_t *block, size_t length, size_t max_lines, size_t *n_lines) {
    enum { STRIDE = 240 }; /* so that a byte holds the count, and the inner loop is vectorised */
    size_t at = 0, n = 0;
    for (; at + STRIDE <= length; at += STRIDE) {
        uint8_t n_here = 0;
        for (int i = 0; i < STRIDE; i++) n_here += block[at + (size_t)i] == '\n';
        if (n + n_here >= max_lines) break;
        n += n_here;
    }
    while (at < length && n < max_lines) n += block[at++] == '\n';
    *n_lines = n + (at && block[at - 1] != '\n');
    return at;
}
