/* Types: the spellings that tokens have. What one means to a model is worked out once. */
#ifndef FS_TYPES_H
#define FS_TYPES_H

#include "buffer.h"
#include "vocabulary.h"

typedef struct {
    int64_t start; /* of its bytes */
    uint32_t length;
    int32_t word; /* its id in the vocabulary of the last look-up, or -1 */
} fs_type;

/* It starts out zeroed. */
typedef struct {
    fs_type *each;
    uint64_t *hashes;
    const uint8_t *bytes;
    int32_t n_types;
    int32_t first_new;            /* those before it have their meanings already */
    const uint64_t *looked_up_in; /* the slots of the vocabulary that their `word` is of, or NULL */
    fs_buffer type_memory;
    fs_buffer hash_memory;
} fs_types;

static inline void fs_free_types(fs_types *types) {
    free(types->type_memory.data);
    free(types->hash_memory.data);
}

/* Returns false when memory runs out. */
static inline bool fs_reserve_types(fs_types *types, int64_t n_types) {
    types->each = fs_reserve(&types->type_memory, (size_t)n_types * sizeof *types->each);
    types->hashes = fs_reserve(&types->hash_memory, (size_t)n_types * sizeof *types->hashes);
    return types->each && types->hashes && n_types <= INT32_MAX;
}

static inline const uint8_t *fs_bytes_of(const fs_types *types, int32_t type) {
    return types->bytes + types->each[type].start;
}

/* Sets the `word` of each new type. */
void fs_look_up_words(fs_types *, const fs_vocabulary *);

#endif
