/* Ids for things that are known by their hash alone, such as pairs of words. */
#ifndef FS_KEYS_H
#define FS_KEYS_H

#include "bytes.h"

/* A key is the top 40 bits of a hash. Among a million, a stranger matches one time in a million. */
enum { FS_KEY_ID_BITS = 24, FS_MAX_KEYS = (1 << FS_KEY_ID_BITS) - 1, FS_GROUP_SLOTS = 8 };

/* One cache line. A slot is 0, or a key above its id + 1. Its halves lie apart, so that all the
 * high ones are compared at once. Slots fill in order, and a full group spills into the next. */
typedef struct {
    uint32_t high[FS_GROUP_SLOTS];
    uint32_t low[FS_GROUP_SLOTS];
} fs_key_group;

typedef struct {
    fs_key_group *groups;
    uint32_t n_groups;
    int32_t n_keys;
    int32_t capacity; /* while there are fewer keys than this, a new one is added when it is met */
} fs_keys;

/* So few keys a group that only one in forty is full. */
static inline uint32_t fs_key_groups_for(int32_t capacity) {
    return 1 + (uint32_t)capacity / 7 * 2;
}

static inline uint64_t fs_key(uint64_t hash) {
    return (hash ^ hash >> 32) * 0xBF58476D1CE4E5B9u >> FS_KEY_ID_BITS;
}

/* The keys of a pruned fastText model are small numbers, so they need mixing. */
static inline fs_key_group *fs_home_of_key(const fs_keys *keys, uint64_t key) {
    return keys->groups + ((uint64_t)((uint32_t)key * 0x9E3779B1u) * keys->n_groups >> 32);
}

static inline void fs_prefetch_key(const fs_keys *keys, uint64_t key) {
    __builtin_prefetch(fs_home_of_key(keys, key));
}

static inline uint64_t fs_slot_in(const fs_key_group *group, ptrdiff_t i) {
    return (uint64_t)group->high[i] << 32 | group->low[i];
}

/* A key's id, or -1, slot by slot. It adds a new key if there is room. */
int32_t fs_add_key(fs_keys *, uint64_t key);

/* The same, with no branch on whether the key is there, since none could be foreseen. */
static inline int32_t fs_key_id(fs_keys *keys, uint64_t key) {
    const fs_key_group *group = fs_home_of_key(keys, key);
    unsigned alike =
        fs_lanes_with(group->high, UINT32_MAX, (uint32_t)(key >> (32 - FS_KEY_ID_BITS)));
    uint64_t number = fs_slot_in(group, (unsigned)__builtin_ctz(alike | 1 << 14) / 2);
    number ^= key << FS_KEY_ID_BITS;
    uint32_t is_absent = -(uint32_t)(number - 1 >= FS_MAX_KEYS);
    uint32_t has_room = (uint32_t)(keys->capacity - keys->n_keys);
    if (__builtin_expect(is_absent & (alike | group->low[FS_GROUP_SLOTS - 1] | has_room), 0))
        return fs_add_key(keys, key);
    return (int32_t)(((uint32_t)number - 1) | is_absent);
}

#endif
