/* Turns texts into the summaries of their tokens, a run of a few kilobytes at a time. So a thread's
 * memory does not grow with a text, which may be cut into pieces in any way. */
#ifndef FS_READING_H
#define FS_READING_H

#include "loops.h"

/* As much of a text as one run has. */
typedef struct {
    int start; /* among the run's tokens */
    int end;
    int n_shouted;
    bool ends_text;
} fs_piece;

typedef struct {
    uint64_t hash;
    int place; /* of its link */
} fs_host;

/* A token whose summary is still to be found. */
typedef struct {
    fs_cache_key key;
    int place;
} fs_pending_token;

typedef struct {
    fs_cache_key key;
    int start;
    fs_counts counts;
} fs_new_chunk;

enum { FS_RUN_BYTES = 8192, FS_MOST_PIECES = 64 };

/* One thread's. It starts out zeroed. */
typedef struct fs_reader {
    const fs_layout *layout;
    const fs_loops *loops;
    fs_cache *cache;
    int rules;
    fs_role type_role; /* FS_AS_CHUNK if the run was only split at white space */

    const void **tokens; /* each is an `fs_summary`, which lasts until the next run */
    fs_piece pieces[FS_MOST_PIECES];
    int n_pieces;
    fs_host *hosts;
    int n_hosts;
    const fs_summary *mention; /* those of "<user>" and "<url>", if they are cached */
    const fs_summary *link;

    uint8_t *text;            /* the pieces, end to end */
    uint16_t *edges;          /* of its chunks */
    fs_counts *counts_before; /* each chunk */
    fs_pending_token *pending;
    int n_pending;
    fs_summary **new_summaries;
    fs_new_chunk *new_chunks;
    int n_new_chunks;
    size_t n_spelt;          /* bytes of the pending tokens */
    fs_tokenizer long_chunk; /* that is being read a token at a time */
    fs_summarizer summarizer;
    fs_buffer run_memory;
    fs_buffer spelt;
    fs_buffer uncached;
} fs_reader;

void fs_free_reader(fs_reader *);

/* Reads a run from the first of `n_texts` on. Returns false when memory runs out. */
bool fs_read_run(fs_reader *, fs_input *texts, int n_texts);

/* For chunk_loops.h: a chunk that is long or new, or has many tokens. Returns `counts` with its
 * own added. */
fs_counts fs_read_odd_chunk(fs_reader *, const uint8_t *start, const uint8_t *end,
                            fs_counts counts);

/* Gives the pending tokens their summaries. Returns false when memory runs out. */
bool fs_settle_pending(fs_reader *);

#endif
