/* Finds the text of each line, or of each record of JSON Lines, in a block of a file.
 *
 * It takes only what it is sure to read as Python's readers do. Any other line is "odd": those
 * readers get it, and read it or say what is wrong with it. */
#ifndef FS_RECORDS_H
#define FS_RECORDS_H

#include "unicode.h"

enum { FS_MAX_NAMES = 64, FS_NO_RANK = FS_MAX_NAMES };

/* A key that matters. Dotted names make a tree of them. */
typedef struct {
    const uint8_t *bytes;
    size_t length;
    int parent;  /* the number of the name whose object it is in, or -1 */
    int rank;    /* the text is the value of the lowest that is not null */
    bool is_odd; /* so is a record that has it */
} fs_name;

typedef struct {
    const fs_name *names; /* NULL if each line is a text */
    int n_names;
    size_t max_line_bytes; /* past this, it is odd */
    size_t max_keys;       /* likewise */
    bool needs_text;       /* a record without one is odd */
} fs_record_format;

typedef struct {
    const uint8_t *line; /* with its line feed, if it has one */
    const uint8_t *line_end;
    const uint8_t *text;
    size_t length;
} fs_record;

/* Odd lines, one after another. */
typedef struct {
    int64_t n_records_before;
    int64_t n_lines_before;
    int64_t start;
    int64_t end;
} fs_odd_run;

typedef struct {
    int64_t n_records;
    int64_t n_runs;
    int64_t n_missing;
    int64_t n_text_bytes;
} fs_scanned;

/* The length of the first `max_lines` lines, or of all. It sets how many those are. */
size_t fs_cut_lines(const uint8_t *block, size_t length, size_t max_lines, size_t *n_lines);

/* A line feed must end the block or follow it, and FS_TEXT_SLACK bytes after that be readable.
 * `records` and `runs` have room for every line. Texts with escapes go to `unescaped`, which has
 * room for length + FS_TEXT_SLACK. */
fs_scanned fs_scan_records(const fs_record_format *, const uint8_t *block, size_t length,
                           fs_record *records, fs_odd_run *runs, uint8_t *unescaped);

#endif
