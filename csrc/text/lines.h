/* Turns a chunk of a corpus file into ids, a sentence a line. */
#ifndef FS_LINES_H
#define FS_LINES_H

#include "counter.h"

typedef struct {
    int64_t n_ids;   /* or -1, if memory ran out */
    int64_t n_lines; /* that ended in the chunk */
    int64_t n_sentences;
    int64_t n_lines_not_utf8;
} fs_lines;

/* `mid_sentence` says that the chunk carries on a line from the one before. `ids` has room for
 * length + 1. */
fs_lines fs_count_lines(fs_counter *, const uint8_t *chunk, size_t length, int rules,
                        bool mid_sentence, int32_t *ids);

#endif
