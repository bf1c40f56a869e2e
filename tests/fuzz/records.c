/* A libFuzzer target: the input as a block of lines and of JSON Lines, written out in every way. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "inference/rows.h"
#include "text/tokenizer.h"

static const fs_name NAMES[] = {
    {(const uint8_t *)"a", 1, -1, FS_NO_RANK, 0},
    {(const uint8_t *)"b", 1, 0, 0, 0},
    {(const uint8_t *)"text", 4, -1, 1, 0},
    {(const uint8_t *)"data", 4, -1, FS_NO_RANK, FS_MAY_WRAP},
};

static void write_row(const fs_record *record, fs_kept kept, uint8_t separator, double number) {
    static const int64_t starts[] = {0, 1}, pieces[] = {0};
    fs_row_format format = {kept, separator, false, (const uint8_t *)"\n", starts, 1};
    size_t capacity = fs_row_capacity(&format, record, pieces);
    uint8_t *row = malloc(capacity);
    assert(fs_write_row(&format, record, pieces, &number, row) <= row + capacity);
    free(row);
}

static void scan(const fs_record_format *format, const uint8_t *block, size_t size, double number) {
    size_t n_lines;
    assert(fs_cut_lines(block, size, SIZE_MAX, &n_lines) == size);
    fs_record *records = malloc(n_lines * sizeof *records);
    fs_odd_run *runs = malloc(n_lines * sizeof *runs);
    uint8_t *unescaped = calloc(size + FS_TEXT_SLACK, 1);
    fs_scanned found = fs_scan_records(format, block, size, records, runs, unescaped);
    for (const fs_record *record = records; record < records + found.n_records; record++) {
        assert(fs_is_utf8(record->line, record->line_end));
        assert(!memchr(record->line, '\n', (size_t)(record->line_end - 1 - record->line)));
        write_row(record, FS_KEEP_CELL, ',', number);
        write_row(record, FS_KEEP_CELL, '\t', number);
        write_row(record, format->names ? FS_KEEP_OBJECT : FS_KEEP_STRING, 0, number);
    }
    free(records);
    free(runs);
    free(unescaped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    double number = 0;
    memcpy(&number, data, size < sizeof number ? size : sizeof number);
    uint8_t *block = calloc(size + 1 + FS_TEXT_SLACK, 1);
    memcpy(block, data, size);
    block[size] = '\n';
    scan(&(fs_record_format){NAMES, 4, 1000, 20}, block, size, number);
    scan(&(fs_record_format){NULL, 0, 1000, 0}, block, size, number);
    free(block);
    return 0;
}
