#include "lines.h"

#include "bytes.h"

static bool is_utf8(const uint8_t *p, const uint8_t *end) {
    for (ptrdiff_t n_ascii = 16; p < end && n_ascii == 16; p += n_ascii)
        n_ascii = first_set((bytes16)(load16(p) >= 0x80));
    return p >= end || fs_is_utf8(p, end);
}

fs_lines fs_count_lines(fs_counter *counter, const uint8_t *chunk, size_t length, int rules,
                        bool mid_sentence, int32_t *ids) {
    fs_lines read = {0};
    for (const uint8_t *line = chunk, *end = chunk + length; line < end;) {
        fs_tokenizer texts[FS_MAX_RUN];
        int64_t n_ended = -read.n_lines;
        int n_texts = 0;
        while (line < end && n_texts < FS_MAX_RUN) {
            const uint8_t *line_feed = memchr(line, '\n', (size_t)(end - line));
            ptrdiff_t n_bytes = (line_feed ? line_feed : end) - line;
            texts[n_texts++] = fs_tokenize(line, (size_t)n_bytes, rules);
            read.n_lines_not_utf8 += !is_utf8(line, line + n_bytes);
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
