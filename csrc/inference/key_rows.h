/* Finds the rows of a block's keys, by a perfect hash that is built on loading.
 *
 * A key's bucket has a pilot, which was chosen so that no two keys share a slot. So a look-up reads
 * one slot, and has no branch. A slot has the low half of its key, and then a copy of its row or,
 * if that is long, the row's id. */
#ifndef FS_KEY_ROWS_H
#define FS_KEY_ROWS_H

#include "matrix.h"

typedef struct {
    uint8_t *pilots;
    uint8_t *slots;
    uint32_t n_buckets;
    uint32_t n_slots;
    ptrdiff_t slot_bytes;
    bool holds_rows;
    fs_row_places rows;
} fs_key_rows;

typedef enum { FS_KEYS_PLACED, FS_KEYS_REPEATED, FS_NO_ROOM_FOR_KEYS } fs_key_outcome;

/* The keys' rows are those from `first_id` on. It must be freed, whatever the outcome. */
fs_key_outcome fs_place_keys(fs_key_rows *, const uint64_t *keys, int32_t n_keys, const fs_matrix *,
                             int32_t first_id);
void fs_free_key_rows(fs_key_rows *);

/* Lists the rows of the keys that it has. `n_before` gets their number before each key, and in all.
 */
void fs_find_key_rows(const fs_key_rows *, const uint64_t *keys, int64_t n_keys, const void **rows,
                      int32_t *n_before);

#endif
