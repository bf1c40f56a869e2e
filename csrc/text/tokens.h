/* The tokens of a few texts, each as the number of its type, for training and for `explain`.
 *
 * A type serves until the types are forgotten. One spelling may be several types, since they are
 * found through caches. */
#ifndef FS_TOKENS_H
#define FS_TOKENS_H

#include "types.h"

enum { FS_MAX_RUN = 64 }; /* texts that are read at once */

enum { FS_RECENT_TYPES = 512 };

typedef struct {
    uint64_t key; /* its bytes, and its length + 1 above them */
    int32_t type;
} fs_recent_type;

typedef struct {
    int32_t type;
    int32_t place; /* in its text, of the token that it describes */
} fs_surface_feature;

/* See chunks.h. */
enum { FS_ENTRY_BYTES = 64 };
typedef struct {
    struct fs_cached_chunk *entries;
    int n_bits;
    int rules;
    int64_t n_misses;    /* since it was last empty */
    int64_t n_tried;     /* chunks, since its worth was last judged */
    int64_t n_tokenised; /* of those */
    int64_t n_tokens_to_bypass;
} fs_chunk_cache;

/* One thread's. It starts out zeroed, and serves run after run. */
typedef struct {
    int32_t *tokens;
    int64_t
        offsets[FS_MAX_RUN + 1]; /* text i has tokens[offsets[i]] up to tokens[offsets[i + 1]] */

    bool reads_surface; /* set before the first run, to get what surface.h describes */
    fs_surface_feature *surface;
    int64_t surface_offsets[FS_MAX_RUN + 1];

    fs_types types; /* the new ones came with this run */
    size_t n_bytes; /* of the types */

    int n_lanes; /* floats in the CPU's vectors, which choose the build; 0 will do */
    fs_chunk_cache cache;
    fs_recent_type recent[FS_RECENT_TYPES]; /* by hash */
    fs_buffer token_memory;
    fs_buffer surface_memory;
    fs_buffer byte_memory;
} fs_tokens;

void fs_free_tokens(fs_tokens *);

/* Each of these starts a run, and returns false when memory runs out. A surface feature follows its
 * token, as the complement of its type's number. */
bool fs_read_texts(fs_tokens *, const fs_tokenizer *texts, int n_texts);
/* One text, of a data set that was tokenised before. */
bool fs_recall_tokens(fs_tokens *, const fs_vocabulary *, const int32_t *ids, int64_t n_ids);

/* Moves a new run's surface features from among its tokens to `surface`. False is as above. */
bool fs_set_surface_aside(fs_tokens *, int n_texts);

/* For chunks.h. */
bool fs_prepare_cache(fs_chunk_cache *);
void fs_forget_types(fs_tokens *);
bool fs_has_too_many_types(const fs_tokens *);
/* Writes a text's tokens from tokens[at] on, with room for `n_spare` more. Returns their end, or
 * -1. */
int64_t fs_cut_tokens(fs_tokens *, fs_tokenizer *text, int64_t at, int64_t n_spare);

#endif
