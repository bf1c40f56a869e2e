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

/* A slot has an entry's offset, and in the bits that this leaves, more of its hash. */
enum { FS_OFFSET_BITS = FS_LARGEST_CACHE - FS_ENTRY_ALIGNMENT };

/* Each entry starts with one: the first 15 bytes, and then a byte with the length. Longer spellings
 * stand in full just before their entries. */
typedef struct {
    uint64_t head;
    uint64_t tail;
} fs_spelling;

enum { FS_SHORT_SPELLING = 15, FS_LONGEST_SPELLING = 126, FS_OF_A_TYPE = 0x80 };

typedef struct {
    fs_spelling spelling;
    uint32_t counts;   /* of tokens, plus FS_ONE_SHOUTED for each that is in capitals */
    uint32_t tokens[]; /* the offsets of their types' entries */
} fs_chunk_entry;

enum { FS_ONE_SHOUTED = 1 << 16 };

struct fs_cache {
    uint8_t *entries; /* the first is zeros, and so matches nothing */
    _Atomic uint32_t *slots;
    int shift; /* takes a hash to its slot */
    size_t size;
    _Alignas(64) atomic_size_t n_asked; /* bytes, whether or not there was room for them */
};

/* Room for entries, or NULL if it is full. */
uint8_t *fs_claim(fs_cache *, size_t n_bytes);

static inline size_t fs_entry_size(size_t n_bytes) {
    return (n_bytes + FS_ENTRY_ALIGNMENT - 1) & -(size_t)FS_ENTRY_ALIGNMENT;
}

/* The length byte is the lesser of `length` and 16. Sixteen bytes must be readable. */
static inline fs_spelling fs_short_spelling(const uint8_t *bytes, size_t length) {
#define FS_MASKS(n)                                             \
    {(n) < 8 ? (UINT64_C(1) << 8 * ((n) % 8)) - 1 : UINT64_MAX, \
     (n) < 8    ? 0                                             \
     : (n) < 16 ? (UINT64_C(1) << 8 * ((n) % 8)) - 1            \
                : UINT64_MAX >> 8}
#define FS_FOUR_MASKS(n) FS_MASKS(n), FS_MASKS(n + 1), FS_MASKS(n + 2), FS_MASKS(n + 3)
    static const fs_spelling masks[] = {FS_FOUR_MASKS(0), FS_FOUR_MASKS(4), FS_FOUR_MASKS(8),
                                        FS_FOUR_MASKS(12), FS_MASKS(16)};
    length = length < 16 ? length : 16;
    uint64_t head = fs_load_bytes(bytes, 8), tail = fs_load_bytes(bytes + 8, 8);
    return (fs_spelling){head & masks[length].head, (tail & masks[length].tail) | length << 56};
}

static inline uint64_t fs_hash_spelling(fs_spelling spelling) {
    return spelling.head * 0x9E3779B97F4A7C15u + spelling.tail * 0xD6E8FEB86659FD93u;
}

/* What is looked for, or is to be published. */
typedef struct {
    fs_spelling spelling;
    uint64_t hash;
    const uint8_t *bytes;
    size_t length;
} fs_cache_key;

/* `mark` is FS_OF_A_TYPE, or 0 for a chunk. A long one's length byte is never 16, so that only a
 * search that compares all of its bytes can find it. */
static inline fs_cache_key fs_cache_key_of(const uint8_t *bytes, size_t length, uint64_t mark) {
    fs_spelling spelling = fs_short_spelling(bytes, length);
    spelling.tail |= mark << 56;
    if (length <= FS_SHORT_SPELLING)
        return (fs_cache_key){spelling, fs_hash_spelling(spelling), bytes, length};
    spelling.tail += (uint64_t)(length - FS_SHORT_SPELLING) << 56;
    uint64_t hash = length <= FS_LONGEST_SPELLING ? fs_hash(bytes, length) + (mark << 56) : 0;
    return (fs_cache_key){spelling, hash, bytes, length};
}

/* The bytes that stand before its entry. */
static inline size_t fs_spelling_room(size_t length) {
    return length <= FS_SHORT_SPELLING || length > FS_LONGEST_SPELLING ? 0 : fs_entry_size(length);
}

static inline _Atomic uint32_t *fs_first_slot(const fs_cache *cache, uint64_t hash) {
    return cache->slots + (hash >> cache->shift);
}

static inline const uint8_t *fs_entry_in(const uint8_t *entries, _Atomic uint32_t *slot) {
    return entries + (atomic_load_explicit(slot, memory_order_acquire) & FS_OFFSET_BITS);
}

/* Or NULL. */
const void *fs_find_entry(const fs_cache *, const fs_cache_key *);

/* Writes the spelling of a claimed entry that is otherwise complete, and lets all threads find it.
 */
void fs_publish(fs_cache *, const fs_cache_key *, void *entry);

#endif
