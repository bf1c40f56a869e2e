#include "normalize.h"

/* As in Unicode's stream-safe format, marks past this many are not reordered with the rest. */
enum { LONGEST_CLUSTER = 32, MOST_REPEATS = 3 };

typedef struct {
    uint8_t *out;
    bool lowercase;
    bool keep_digits;
    int version;
    uint32_t last_written;
    size_t repeats;
    /* A base and its marks in canonical order, held back because more marks may follow. */
    uint32_t cluster[LONGEST_CLUSTER];
    int held;
} writer;

static void write_code(writer *w, uint32_t code) {
    w->repeats = code == w->last_written ? w->repeats + 1 : 1;
    w->last_written = code;
    if (w->repeats <= MOST_REPEATS ||
        (w->keep_digits && (fs_properties(code) & FS_KIND_BITS) == FS_DIGIT))
        w->out = fs_encode_utf8(code, w->out);
}

static void compose_cluster(writer *w) {
    if (w->held < 2) return;
    int kept = 1;
    uint32_t blocking_order = 0;
    for (int i = 1; i < w->held; i++) {
        uint32_t mark = w->cluster[i];
        uint32_t order = fs_combining_order(mark);
        uint32_t composite = order > blocking_order ? fs_compose(w->cluster[0], mark) : 0;
        if (composite) {
            w->cluster[0] = composite;
        } else {
            w->cluster[kept++] = mark;
            blocking_order = order;
        }
    }
    w->held = kept;
}

static void flush_cluster(writer *w) {
    compose_cluster(w);
    for (int i = 0; i < w->held; i++) write_code(w, w->cluster[i]);
    w->held = 0;
}

static void add_combining(writer *w, uint32_t code) {
    uint32_t order = fs_combining_order(code);
    uint32_t composite;
    if (order == 0) { /* a base that may fuse with the one before it, as Hangul's do */
        compose_cluster(w);
        if (w->held == 1 && (composite = fs_compose(w->cluster[0], code))) {
            w->cluster[0] = composite;
            return;
        }
    }
    if (order == 0 || w->held == LONGEST_CLUSTER) flush_cluster(w);
    int i = w->held++;
    for (; i > 0 && fs_combining_order(w->cluster[i - 1]) > order; i--)
        w->cluster[i] = w->cluster[i - 1];
    w->cluster[i] = code;
}

/* The Turkish capital İ decomposes into I and a dot, which a small i has already. */
static bool is_second_dot_of_i(const writer *w, uint32_t code) {
    enum { DOT_ABOVE = 0x307 };
    return code == DOT_ABOVE && w->version >= 3 && w->lowercase && w->held && w->cluster[0] == 'i';
}

static void add(writer *w, uint32_t code) {
    uint8_t properties = code < 0x80 ? 0 : fs_properties(code);
    uint32_t first;
    uint32_t second;
    if (properties & FS_IS_VARIANT && w->version >= 3) {
        add(w, fs_plain_form(code, &second));
        if (second) add(w, second);
    } else if (properties & FS_DECOMPOSES) {
        fs_decompose(code, &first, &second);
        add(w, first);
        if (second) add(w, second);
    } else if (properties & FS_COMBINES) {
        if (!is_second_dot_of_i(w, code)) add_combining(w, code);
    } else {
        flush_cluster(w);
        w->cluster[w->held++] = w->lowercase ? fs_lower(code) : code;
    }
}

static bool is_plain_ascii(uint8_t byte) { return byte < 0x7F && byte != '&' && byte != '`'; }

uint8_t *fs_normalize(const uint8_t *p, const uint8_t *end, const fs_text *text, bool lowercase,
                      bool keep_digits, uint8_t *out) {
    enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };
    writer w;
    w.out = out, w.lowercase = lowercase, w.keep_digits = keep_digits, w.version = text->version;
    w.last_written = 0, w.repeats = 0, w.held = 0;
    /* A short cut while no mark can follow. */
    for (; p < end && is_plain_ascii(*p) && (p + 1 == end || is_plain_ascii(p[1])); p++)
        write_code(&w, lowercase && fs_is_ascii_letter(*p) ? *p | 0x20 : *p);
    while (p < end) {
        fs_char c = fs_read_in(p, text);
        p = c.next;
        if (c.code == CAPITAL_SIGMA && lowercase && w.held && fs_read(p, end).kind != FS_LETTER)
            c.code = FINAL_SIGMA;
        if (c.kind != FS_INVISIBLE) add(&w, c.code);
    }
    flush_cluster(&w);
    return w.out;
}

uint8_t *fs_copy_as_utf8(const uint8_t *p, const uint8_t *end, uint8_t *out) {
    while (p < end) {
        fs_char c = fs_decode_utf8(p, end);
        out = fs_encode_utf8(c.code, out);
        p = c.next;
    }
    return out;
}
