/* Turns a chunk of a corpus file into ids, a sentence a line. */
#ifndef FS_LINES_H
#define FS_LINES_H

#include "counter.h"

typedef struct {
    int64_t n_ids;   /* or -1, if memory ran out */
    int64_t n_lines; /* that ended in the chunk */
    int64_t n_sentences;
    int64_t n_lines_not_utf8;
    int64_t n_records_with_text;
    int64_t n_records_without;
    int64_t n_bad_records; /* these give no ids */
    int64_t first_bad_line;
} fs_lines;

/* With `json_fields`, as in json.h, each line is a record. `mid_sentence` says that the chunk
 * carries on a line from the one before. `ids` has room for length + 1; `scratch` for
 * length + FS_TEXT_SLACK. */
fs_lines fs_count_lines(fs_counter *, const uint8_t *chunk, size_t length, int rules,
                        const char *json_fields, bool mid_sentence, uint8_t *scratch, int32_t *ids);

#endif
