/* Writes rows of results. `fastsub/io/results.py` has the same rules, and is the reference. */
#ifndef FS_ROWS_H
#define FS_ROWS_H

#include "../text/records.h"

/* What a row starts with. */
typedef enum {
    FS_KEEP_NOTHING,
    FS_KEEP_CELL,   /* the text, as a cell of TSV or CSV */
    FS_KEEP_STRING, /* an open JSON object, with the text as its "text" */
    FS_KEEP_OBJECT, /* the record as it was written, without its closing brace */
} fs_kept;

typedef struct {
    fs_kept kept;
    uint8_t separator; /* 0 in JSON, whose probabilities have all their digits, and not four */
    bool verbatim;
    const uint8_t *pieces; /* end to end */
    const int64_t *piece_starts;
    size_t n_slots;   /* after what is kept: each a piece and then, but for the last, a number */
    int score_digits; /* the significant digits of a number, or 0 if it is a probability */
} fs_row_format;

enum { FS_MAX_NUMBER_BYTES = 24 };

/* The most that a row can take. `record` may be NULL if nothing is kept. */
size_t fs_row_capacity(const fs_row_format *, const fs_record *record, const int64_t *pieces);

/* Returns the end of what it wrote. A negative probability is left out. */
uint8_t *fs_write_row(const fs_row_format *, const fs_record *record, const int64_t *pieces,
                      const double *numbers, uint8_t *out);

#endif
