/* Ids for things that are known by their hash alone, such as pairs of words. */
#ifndef FS_KEYS_H
#define FS_KEYS_H

#include <stdint.h>

/* A key is the top 40 bits of a hash. Among a million, a stranger matches one time in a million. */
enum { FS_KEY_ID_BITS = 24, FS_MAX_KEYS = (1 << FS_KEY_ID_BITS) - 1 };

typedef struct {
    uint64_t *slots; /* 0, or a key above its id + 1; some slot is 0 */
    uint64_t mask;   /* the number of slots, a power of two, less one */
    int32_t n_keys;
    int32_t capacity; /* while there are fewer keys than this, a new one is added when it is met */
} fs_keys;

static inline uint64_t fs_key(uint64_t hash) {
    return (hash ^ hash >> 32) * 0xBF58476D1CE4E5B9u >> FS_KEY_ID_BITS;
}

static inline void fs_prefetch_key(const fs_keys *keys, uint64_t key) {
    __builtin_prefetch(keys->slots + (key & keys->mask));
}

/* A key's id, or -1. */
static inline int32_t fs_key_id(fs_keys *keys, uint64_t key) {
    for (uint64_t place = key;; place++) {
        uint64_t *slot = keys->slots + (place & keys->mask);
        if (!*slot) {
            if (keys->n_keys >= keys->capacity) return -1;
            *slot = key << FS_KEY_ID_BITS | (uint64_t)++keys->n_keys;
            return keys->n_keys - 1;
        }
        if (*slot >> FS_KEY_ID_BITS == key) return (int32_t)(*slot & FS_MAX_KEYS) - 1;
    }
}

#endif
