/* The distinct words of a text, and the keys of its other terms, piece by piece. */
#ifndef FS_DISTINCT_H
#define FS_DISTINCT_H

#include "reading.h"

/* The hashes that a text has given. A slot holds one above a stamp, and is empty unless that is the
 * text's, so nothing is cleared between texts. */
typedef struct {
    uint64_t *slots;
    int n_bits;
    uint16_t stamp;
    int64_t n_hashes;
    fs_buffer memory;
} fs_hash_set;

/* Where a piece's part of each list ends. Surface features come after a text's last pairs. */
typedef struct {
    int words;
    int64_t pairs;
    int64_t keys;
} fs_distinct_ends;

/* One thread's. It starts out zeroed. */
typedef struct {
    const void **words; /* summaries */
    uint64_t *keys;
    fs_distinct_ends ends[1 + FS_MOST_PIECES]; /* the first is zeros */

    /* Of the text that is being read. */
    fs_hash_set seen;
    bool is_open;
    bool has_token;
    uint64_t last_hash;
    int64_t n_shouted;
    int64_t n_hosts;
    fs_buffer host_keys;

    fs_buffer word_memory;
    fs_buffer key_memory;
} fs_distinct;

void fs_free_distinct(fs_distinct *);

/* Of the reader's run. It must see every run. Returns false when memory runs out. */
bool fs_find_distinct(fs_distinct *, const fs_reader *);

#endif
