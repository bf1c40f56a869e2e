/* One pass over some texts, which gives the logits of every table that shares their tokenizer.
 *
 *     bytes -> chunks -> summaries of tokens -> pooled blocks -> logits
 *        reading.h, cache.h, summary.h          distinct.h, pooling.h
 *
 * Every sum runs in the text's order, and a summary is the same whether or not it was cached. So an
 * answer depends on nothing but its text and its table. */
#ifndef FS_PASS_H
#define FS_PASS_H

#include "table.h"

/* A text, or if there are `words`, the ids of one that was tokenised before. Reading uses it up. */
typedef struct {
    fs_tokenizer text;
    const fs_vocabulary *words;
    const int32_t *ids;
    const int32_t *ids_end;
} fs_input;

/* Whatever makes one of these returns NULL when memory runs out. */

/* The tables, and the build of the loops for vectors of up to `n_lanes` floats. */
typedef struct fs_layout fs_layout;
fs_layout *fs_make_layout(const fs_table *const *tables, int n_tables, int n_lanes);
void fs_free_layout(fs_layout *);

/* For one layout, and any number of threads. Its `size` in bytes is a power of two. */
typedef struct fs_cache fs_cache;
enum { FS_LARGEST_CACHE = 1 << 26 };
fs_cache *fs_make_cache(size_t size);
void fs_free_cache(fs_cache *);
/* Whether or not it had room for them. */
size_t fs_bytes_asked(const fs_cache *);

/* One thread's room to work in, for one layout. It is of no more use after a failure. */
typedef struct fs_scratch fs_scratch;
fs_scratch *fs_make_scratch(const fs_layout *);
void fs_free_scratch(fs_scratch *);
/* What long texts have left it holding. */
size_t fs_scratch_bytes(const fs_scratch *);

/* For each table, writes a row of logits a text. Raw texts are read by `rules`, which must be those
 * that the cache has always served. Returns false when memory runs out. */
bool fs_run_pass(fs_scratch *, fs_cache *, int rules, fs_input *texts, int n_texts,
                 double *const *logits);

#endif
