#include "lines.h"

#include "bytes.h"
#include "json.h"

static bool is_blank(const uint8_t *p, const uint8_t *end) {
    while (p < end && fs_is_ascii_space(*p)) p++;
    return p == end;
}

static bool is_utf8(const uint8_t *p, const uint8_t *end) {
    for (ptrdiff_t n_ascii = 16; p < end && n_ascii == 16; p += n_ascii)
        n_ascii = first_set((bytes16)(load16(p) >= 0x80));
    return p >= end || fs_is_utf8(p, end);
}

fs_lines fs_count_lines(fs_counter *counter, const uint8_t *chunk, size_t length, int rules,
                        const char *json_fields, bool mid_sentence, uint8_t *scratch,
                        int32_t *ids) {
    fs_lines read = {0};
    uint8_t *token = scratch + length + FS_TEXT_SLACK;
    for (const uint8_t *line = chunk, *end = chunk + length; line < end;) {
        const uint8_t *line_feed = memchr(line, '\n', (size_t)(end - line)), *text = line;
        ptrdiff_t text_length = (line_feed ? line_feed : end) - line;
        if (json_fields && !is_blank(line, line + text_length)) {
            text_length = fs_json_text(line, line + text_length, json_fields, scratch),
            text = scratch;
            if (text_length == FS_JSON_MALFORMED && read.n_bad_records++ == 0)
                read.first_bad_line = read.n_lines;
            read.n_records_without += text_length == FS_JSON_MISSING;
            read.n_records_with_text += text_length >= 0;
            if (text_length < 0) text_length = 0;
        }
        read.n_lines_not_utf8 += !is_utf8(text, text + text_length);
        int64_t n = fs_count_tokens(counter, fs_tokenize(text, (size_t)text_length, rules), false,
                                    token, ids + read.n_ids);
        if (n < 0) return read.n_ids = -1, read;
        read.n_ids += n;
        if (!line_feed) break;
        if (n || mid_sentence) ids[read.n_ids++] = FS_END_OF_SENTENCE, read.n_sentences++;
        line = line_feed + 1, mid_sentence = false, read.n_lines++;
    }
    return read;
}
