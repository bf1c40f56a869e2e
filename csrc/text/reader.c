#include "reader.h"

#include "apostrophes.h"

static fs_char character(uint32_t code, const uint8_t *next) {
    if (code == 0x2018 || code == 0x2019) code = '\'';
    if (code == 0x201C || code == 0x201D) code = '"';
    return (fs_char){code, (fs_kind)(fs_properties(code) & FS_KIND_BITS), next};
}

static fs_char read_entity(const uint8_t *ampersand, const fs_text *text) {
    static const struct {
        const char *name;
        uint32_t code;
    } named[] = {{"amp;", '&'},  {"lt;", '<'},    {"gt;", '>'},
                 {"quot;", '"'}, {"apos;", '\''}, {"nbsp;", 0xA0}};
    const uint8_t *p = ampersand + 1;
    const uint8_t *next;
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        if ((next = fs_skip_prefix(p, text, named[i].name))) return character(named[i].code, next);

    if ((next = fs_skip_prefix(p, text, "#x")) || (next = fs_skip_prefix(p, text, "#"))) {
        uint32_t base = next - p == 2 ? 16 : 10;
        uint32_t code = 0;
        for (int digits = 0; digits < 7 && next < text->end && fs_hex_value(*next) < base; digits++)
            code = code * base + fs_hex_value(*next++);
        bool is_scalar = code > 0 && code <= 0x10FFFF && code - 0xD800 >= 0x800;
        if (next < text->end && *next == ';' && is_scalar) return character(code, next + 1);
    }
    return character('&', p);
}

static FS_OUT_OF_LINE fs_char read_in_context(const uint8_t *p, fs_char c, const fs_text *text) {
    c = *p == '&' ? read_entity(p, text) : character(c.code, c.next);
    if (text->version == 1 || c.kind == FS_EMOJI) return c;
    if (text->version >= 3 && fs_properties(c.code) & FS_IS_VARIANT) {
        uint32_t second;
        uint32_t plain = fs_plain_form(c.code, &second);
        if (!second) c = character(plain, c.next); /* fs_normalize spells ligatures out */
    }
    if (fs_is_style(c.code)) c.kind = FS_INVISIBLE;
    return fs_stands_for_apostrophe(p, c, text) ? character('\'', c.next) : c;
}

fs_char fs_read_unusual(const uint8_t *p, const fs_text *text) {
    fs_char c = fs_decode_utf8(p, text->end);
    return fs_traits_of(c.code)->reading <= FS_AS_ITSELF ? c : read_in_context(p, c, text);
}
