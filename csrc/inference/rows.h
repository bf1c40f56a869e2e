/* The parts of rows of results. `fastsub/io/results.py` has the same rules, and is the reference.
 * Each function returns the end of what it wrote. */
#ifndef FS_ROWS_H
#define FS_ROWS_H

#include "../text/records.h"

enum { FS_MAX_NUMBER_BYTES = 24, FS_TEXT_FRAME_BYTES = 32 };
enum { FS_ALL_DIGITS = 0, FS_FOUR_PLACES = -1 }; /* of a probability */

/* A record's text as a cell of TSV or CSV. It takes up to 2 * length + FS_TEXT_FRAME_BYTES. */
uint8_t *fs_write_cell(const fs_record *, uint8_t separator, bool verbatim, uint8_t *out);

/* A JSON object with the text as its "text". It takes up to 6 * length + FS_TEXT_FRAME_BYTES. */
uint8_t *fs_write_object(const fs_record *, uint8_t *out);

/* A score with so many significant digits, or a probability, which is left out if negative. */
uint8_t *fs_write_number(double number, int digits, uint8_t *out);

#endif
