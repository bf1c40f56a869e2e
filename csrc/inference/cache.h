/* What chunks and types were found to mean, for all the threads that run one pass.
 *
 * An entry is written once, then published in a slot of the index, and never changes, so readers
 * need no lock. Entries lie in the order that they were met, which brings the common ones together.
 * A full cache takes no more, and its owner replaces it in time. */
#ifndef FS_CACHE_H
#define FS_CACHE_H

#include <stdatomic.h>

#include "pass.h"

enum { FS_ENTRY_ALIGNMENT = 32 };

/* A slot has an entry's offset, and a tag in the bits that this leaves: whether it is looked up as
 * a chunk or as a type, and more of its hash. An entry is in one group of slots, or is left out, so
 * no text can make a search long. */
enum { FS_OFFSET_BITS = FS_LARGEST_CACHE - FS_ENTRY_ALIGNMENT, FS_SLOTS_A_GROUP = 8 };
typedef enum { FS_AS_CHUNK = 1, FS_AS_TYPE = 2 } fs_role;

/* The first 15 bytes, and then a byte with the length. Longer spellings stand in full just before
 * their entries. */
typedef halves fs_spelling;

enum { FS_SHORT_SPELLING = 15, FS_LONGEST_SPELLING = 128 };

/* Of tokens, plus FS_ONE_SHOUTED for each that is in capitals, so that one sum counts both. */
typedef uint32_t fs_counts;
enum { FS_ONE_SHOUTED = 1 << 16 };

static inline int fs_n_tokens(fs_counts counts) { return (int)(counts % FS_ONE_SHOUTED); }

/* A type's entry has itself as its one token, so it serves for a chunk that is just that type. Its
 * summary follows. */
typedef struct {
    fs_spelling spelling;
    fs_counts counts;
    uint32_t tokens[]; /* the offsets of their types' entries */
} fs_entry;

struct fs_cache {
    uint8_t *entries; /* the first is zeros, and so matches nothing */
    _Atomic uint32_t *slots;
    int shift; /* takes a hash to its slot */
    size_t size;
    _Alignas(FS_CACHE_LINE) atomic_size_t n_asked; /* bytes, whether or not there was room */
};

/* Room for entries, from the start of a cache line, or NULL if it is full. */
uint8_t *fs_claim(fs_cache *, size_t n_bytes);

static inline size_t fs_rounded_up(size_t n_bytes, size_t multiple) {
    return (n_bytes + multiple - 1) & -multiple;
}

/* The length byte is the lesser of `length` and 16. Sixteen bytes must be readable. */
static inline fs_spelling fs_short_spelling(const uint8_t *bytes, size_t length) {
#define FS_ONES(n) ((UINT64_C(1) << 8 * ((n) % 8)) - 1)
#define FS_CUT(n)                                                                        \
    {                                                                                    \
        {(n) < 8 ? FS_ONES(n) : UINT64_MAX, (n) < 8 ? 0 : FS_ONES((n) < 16 ? (n) : 15)}, \
            {0, (uint64_t)(n) << 56}                                                     \
    }
#define FS_CUTS(n) FS_CUT(n), FS_CUT(n + 1), FS_CUT(n + 2), FS_CUT(n + 3)
    static const struct {
        halves kept;
        halves length;
    } cuts[] = {FS_CUTS(0), FS_CUTS(4), FS_CUTS(8), FS_CUTS(12), FS_CUT(16)};
    length = length < 16 ? length : 16;
    return ((halves)load16(bytes) & cuts[length].kept) | cuts[length].length;
}

static inline bool fs_are_equal(fs_spelling a, fs_spelling b) {
    return set_lanes((bytes16)((bytes16)a == (bytes16)b)) == 0xFFFF;
}

static inline uint32_t fs_hash_spelling(fs_spelling spelling) {
    return (uint32_t)((spelling[0] * 0x9E3779B97F4A7C15u + spelling[1] * 0xD6E8FEB86659FD93u) >>
                      32);
}

/* What is looked for, or is to be published. */
typedef struct {
    fs_spelling spelling;
    uint32_t hash;
    const uint8_t *bytes;
    size_t length;
} fs_cache_key;

/* A long one's length byte is never 16, so only a search that compares all its bytes finds it. */
static inline fs_cache_key fs_cache_key_of(const uint8_t *bytes, size_t length) {
    fs_spelling spelling = fs_short_spelling(bytes, length);
    if (length <= FS_SHORT_SPELLING)
        return (fs_cache_key){spelling, fs_hash_spelling(spelling), bytes, length};
    if (length > FS_LONGEST_SPELLING) return (fs_cache_key){{0, UINT64_MAX}, 0, bytes, length};
    spelling[1] += (uint64_t)(length - FS_SHORT_SPELLING) << 56;
    return (fs_cache_key){spelling, (uint32_t)fs_hash(bytes, length), bytes, length};
}

/* The bytes that stand before its entry. */
static inline size_t fs_spelling_room(size_t length) {
    bool is_apart = FS_SHORT_SPELLING < length && length <= FS_LONGEST_SPELLING;
    return is_apart ? fs_rounded_up(length, FS_CACHE_LINE) : 0;
}

/* Where an entry lies if it came first. A spelling's two roles have the two groups of one line. */
static inline uint32_t fs_home_of(const fs_cache *cache, uint32_t hash, fs_role role) {
    return (hash >> cache->shift) ^ (role == FS_AS_TYPE ? FS_SLOTS_A_GROUP : 0);
}

static inline _Atomic uint32_t *fs_group_of(const fs_cache *cache, uint32_t hash, fs_role role) {
    return cache->slots + (fs_home_of(cache, hash, role) & -FS_SLOTS_A_GROUP);
}

/* The low 9 bits of the hash, which the slot's place does not depend on, and the role. */
static inline uint32_t fs_tag_of(uint32_t hash, fs_role role) {
    return hash << 26 | (hash >> 4 & 0x1C) | role;
}

/* Two bits for each slot with that tag. This is only a hint, so it need not be atomic. */
static inline unsigned fs_slots_tagged(const _Atomic uint32_t *group, uint32_t tag) {
    return fs_lanes_with((const void *)group, ~(uint32_t)FS_OFFSET_BITS, tag);
}

static inline const fs_entry *fs_entry_in(const fs_cache *cache, _Atomic uint32_t *slot) {
    return (const void *)(cache->entries +
                          (atomic_load_explicit(slot, memory_order_acquire) & FS_OFFSET_BITS));
}

/* Worth prefetching: that of the first slot with the tag, or else the entry of zeros. */
static inline const fs_entry *fs_likely_entry(const fs_cache *cache, uint32_t hash, fs_role role) {
    _Atomic uint32_t *group = fs_group_of(cache, hash, role);
    unsigned tagged = fs_slots_tagged(group, fs_tag_of(hash, role));
    const fs_entry *entry =
        fs_entry_in(cache, group + (unsigned)__builtin_ctz(tagged | 1 << 14) / 2);
    return tagged ? entry : (const void *)cache->entries;
}

static inline bool fs_is_spelt(const fs_entry *entry, const fs_cache_key *key) {
    size_t room = fs_spelling_room(key->length);
    return fs_are_equal(entry->spelling, key->spelling) &&
           (!room || fs_same_bytes((const uint8_t *)entry - room, key->bytes, key->length));
}

/* Or NULL. */
static inline const fs_entry *fs_find_entry(const fs_cache *cache, const fs_cache_key *key,
                                            fs_role role) {
    if (key->length > FS_LONGEST_SPELLING) return NULL;
    _Atomic uint32_t *group = fs_group_of(cache, key->hash, role);
    unsigned tagged = fs_slots_tagged(group, fs_tag_of(key->hash, role)) & 0x5555;
    for (; tagged; tagged &= tagged - 1) {
        const fs_entry *entry = fs_entry_in(cache, group + __builtin_ctz(tagged) / 2);
        if (fs_is_spelt(entry, key)) return entry;
    }
    return NULL;
}

/* Of a claimed entry, which is not yet published. */
static inline void fs_spell_entry(fs_entry *entry, const fs_cache_key *key) {
    size_t room = fs_spelling_room(key->length);
    if (room) memcpy((uint8_t *)entry - room, key->bytes, key->length);
    entry->spelling = key->spelling;
}

/* Lets all threads find a complete entry. */
void fs_publish(fs_cache *, const fs_cache_key *, fs_role, const fs_entry *);

#endif
