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

/* The text of a line, which for JSON is written to `*scratch`, and that moved on. */
static fs_tokenizer text_of(const uint8_t *line, ptrdiff_t length, int rules,
                            const char *json_fields, uint8_t **scratch, fs_lines *read) {
    if (json_fields && !is_blank(line, line + length)) {
        length = fs_json_text(line, line + length, json_fields, *scratch);
        if (length == FS_JSON_MALFORMED && read->n_bad_records++ == 0)
            read->first_bad_line = read->n_lines;
        read->n_records_without += length == FS_JSON_MISSING;
        read->n_records_with_text += length >= 0;
        if (length < 0) length = 0;
        line = *scratch;
        *scratch += length;
    }
    read->n_lines_not_utf8 += !is_utf8(line, line + length);
    return fs_tokenize(line, (size_t)length, rules);
}

fs_lines fs_count_lines(fs_counter *counter, const uint8_t *chunk, size_t length, int rules,
                        const char *json_fields, bool mid_sentence, uint8_t *scratch,
                        int32_t *ids) {
    fs_lines read = {0};
    for (const uint8_t *line = chunk, *end = chunk + length; line < end;) {
        fs_tokenizer texts[FS_MAX_RUN];
        uint8_t *unused = scratch;
        int64_t n_ended = -read.n_lines;
        int n_texts = 0;
        while (line < end && n_texts < FS_MAX_RUN) {
            const uint8_t *line_feed = memchr(line, '\n', (size_t)(end - line));
            ptrdiff_t n_bytes = (line_feed ? line_feed : end) - line;
            texts[n_texts++] = text_of(line, n_bytes, rules, json_fields, &unused, &read);
            read.n_lines += line_feed != NULL;
            line += n_bytes + 1;
        }
        n_ended += read.n_lines;
        if (!fs_count_texts(counter, texts, n_texts, false)) return read.n_ids = -1, read;
        const int64_t *offsets = counter->run.offsets;
        for (int i = 0; i < n_texts; i++, mid_sentence = false) {
            int64_t n = offsets[i + 1] - offsets[i];
            memcpy(ids + read.n_ids, counter->run.tokens + offsets[i], (size_t)n * sizeof *ids);
            read.n_ids += n;
            if (i < n_ended && (n || mid_sentence)) {
                ids[read.n_ids++] = FS_END_OF_SENTENCE;
                read.n_sentences++;
            }
        }
    }
    return read;
}
