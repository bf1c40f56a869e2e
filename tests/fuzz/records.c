/* A libFuzzer target: the input as a block of lines and of JSON Lines, written out, and counted. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "inference/rows.h"
#include "text/lines.h"
#include "text/tokenizer.h"

static const fs_name NAMES[] = {
    {(const uint8_t *)"a", 1, -1, FS_NO_RANK, false},
    {(const uint8_t *)"b", 1, 0, 0, false},
    {(const uint8_t *)"text", 4, -1, 1, false},
    {(const uint8_t *)"data", 4, -1, FS_NO_RANK, true},
};

static void write_text(const fs_record *record, uint8_t separator) {
    uint8_t *out = malloc((separator ? 2 : 6) * record->length + FS_TEXT_FRAME_BYTES);
    separator ? fs_write_cell(record, separator, false, out) : fs_write_object(record, out);
    free(out);
}

static void scan(const fs_record_format *format, const uint8_t *block, size_t size) {
    size_t n_lines;
    assert(fs_cut_lines(block, size, SIZE_MAX, &n_lines) == size);
    fs_record *records = malloc(n_lines * sizeof *records);
    fs_odd_run *runs = malloc(n_lines * sizeof *runs);
    uint8_t *unescaped = calloc(size + FS_TEXT_SLACK, 1);
    fs_scanned found = fs_scan_records(format, block, size, records, runs, unescaped);
    for (const fs_record *record = records; record < records + found.n_records; record++) {
        assert(fs_is_utf8(record->line, record->line_end));
        assert(!memchr(record->line, '\n', (size_t)(record->line_end - 1 - record->line)));
        write_text(record, ',');
        write_text(record, '\t');
        write_text(record, 0);
    }
    free(records);
    free(runs);
    free(unescaped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    double number = 0;
    memcpy(&number, data, size < sizeof number ? size : sizeof number);
    uint8_t digits[FS_MAX_NUMBER_BYTES];
    fs_write_number(number, size & 1 ? FS_ALL_DIGITS : FS_FOUR_PLACES, digits);
    uint8_t *block = calloc(size + 1 + FS_TEXT_SLACK, 1);
    memcpy(block, data, size);
    block[size] = '\n';
    scan(&(fs_record_format){NAMES, 4, 1000, 20, size & 1}, block, size);
    scan(&(fs_record_format){NULL, 0, 1000, 0, false}, block, size);
    int32_t *ids = malloc((size + 1) * sizeof *ids);
    fs_counter counter = {0};
    fs_lines read = fs_count_lines(&counter, block, size, FS_TWEET | FS_LOWERCASE, size & 1, ids);
    for (int64_t i = 0; i < read.n_ids; i++)
        assert(ids[i] == FS_END_OF_SENTENCE || (0 <= ids[i] && ids[i] < counter.words.n_words));
    fs_free_counter(&counter);
    free(ids);
    free(block);
    return 0;
}
