#include "reader.h"

static fs_char character(uint32_t code, const uint8_t *next) {
    if (code == 0x2018 || code == 0x2019) code = '\'';
    if (code == 0x201C || code == 0x201D) code = '"';
    return (fs_char){code, (fs_kind)(fs_properties(code) & FS_KIND_BITS), next};
}

static fs_char read_entity(const uint8_t *ampersand, const uint8_t *end) {
    static const struct {
        const char *name;
        uint32_t code;
    } named[] = {{"amp;", '&'},  {"lt;", '<'},    {"gt;", '>'},
                 {"quot;", '"'}, {"apos;", '\''}, {"nbsp;", 0xA0}};
    const uint8_t *p = ampersand + 1, *next;
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        if ((next = fs_skip_prefix(p, end, named[i].name))) return character(named[i].code, next);

    if ((next = fs_skip_prefix(p, end, "#x")) || (next = fs_skip_prefix(p, end, "#"))) {
        uint32_t base = next - p == 2 ? 16 : 10, code = 0;
        for (int digits = 0; digits < 7 && next < end && fs_hex_value(*next) < base; digits++)
            code = code * base + fs_hex_value(*next++);
        bool is_scalar = code > 0 && code <= 0x10FFFF && code - 0xD800 >= 0x800;
        if (next < end && *next == ';' && is_scalar) return character(code, next + 1);
    }
    return character('&', p);
}

fs_char fs_read_unusual(const uint8_t *p, const uint8_t *end) {
    if (*p == '&') return read_entity(p, end);
    fs_char c = fs_decode_utf8(p, end);
    return character(c.code, c.next);
}
