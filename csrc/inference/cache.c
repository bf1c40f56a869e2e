#define _DEFAULT_SOURCE /* for anonymous maps and madvise */
#include "cache.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A search keeps to one cache line of slots, so no text can make it long. */
enum { SLOTS_A_LINE = 16, HUGE_PAGE = 1 << 21 };

static size_t index_bytes(size_t size) { return size / FS_ENTRY_ALIGNMENT * sizeof(uint32_t); }

/* Mapped pages are zeros, and take no memory until they are used. */
fs_cache *fs_make_cache(size_t size) {
    size_t n_bytes = index_bytes(size) + size;
    fs_cache *cache = aligned_alloc(_Alignof(fs_cache), sizeof *cache);
    if (!cache) return NULL;
    uint8_t *memory =
        mmap(NULL, n_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return free(cache), NULL;
#ifdef MADV_HUGEPAGE
    if (size >= HUGE_PAGE) madvise(memory, n_bytes, MADV_HUGEPAGE);
#endif
    cache->slots = (void *)memory;
    cache->entries = memory + index_bytes(size);
    cache->shift = 64 - __builtin_ctzll(size / FS_ENTRY_ALIGNMENT);
    cache->size = size;
    atomic_init(&cache->n_asked, FS_ENTRY_ALIGNMENT);
    return cache;
}

void fs_free_cache(fs_cache *cache) {
    if (cache) munmap((void *)cache->slots, index_bytes(cache->size) + cache->size);
    free(cache);
}

size_t fs_bytes_asked(const fs_cache *cache) {
    return atomic_load_explicit(&cache->n_asked, memory_order_relaxed);
}

uint8_t *fs_claim(fs_cache *cache, size_t n_bytes) {
    size_t start = atomic_fetch_add_explicit(&cache->n_asked, n_bytes, memory_order_relaxed);
    return start + n_bytes <= cache->size ? cache->entries + start : NULL;
}

static inline uint32_t tag_of(const fs_cache_key *key) {
    return (uint32_t)(key->hash >> 12) & ~(uint32_t)FS_OFFSET_BITS;
}

/* The slot with the key's entry, or else the empty one where it belongs, or NULL. */
static inline _Atomic uint32_t *search(const fs_cache *cache, const fs_cache_key *key,
                                       const uint8_t **found) {
    *found = NULL;
    if (key->length > FS_LONGEST_SPELLING) return NULL;
    size_t first = key->hash >> cache->shift;
    for (size_t step = 0; step < SLOTS_A_LINE; step++) {
        _Atomic uint32_t *slot = cache->slots + (first ^ step);
        uint32_t value = atomic_load_explicit(slot, memory_order_acquire);
        if (!value) return slot;
        if ((value & ~(uint32_t)FS_OFFSET_BITS) != tag_of(key)) continue;
        const uint8_t *entry = cache->entries + (value & FS_OFFSET_BITS);
        if (memcmp(entry, &key->spelling, sizeof key->spelling)) continue;
        size_t room = fs_spelling_room(key->length);
        if (room && !fs_same_bytes(entry - room, key->bytes, key->length)) continue;
        return *found = entry, slot;
    }
    return NULL;
}

const void *fs_find_entry(const fs_cache *cache, const fs_cache_key *key) {
    const uint8_t *found;
    search(cache, key, &found);
    return found;
}

/* Two threads may take one slot at once. The loser's entry is then made again when it is next met.
 */
void fs_publish(fs_cache *cache, const fs_cache_key *key, void *entry) {
    const uint8_t *found;
    _Atomic uint32_t *slot = search(cache, key, &found);
    if (!slot || found) return;
    size_t room = fs_spelling_room(key->length);
    if (room) memcpy((uint8_t *)entry - room, key->bytes, key->length);
    memcpy(entry, &key->spelling, sizeof key->spelling);
    uint32_t offset = (uint32_t)((uint8_t *)entry - cache->entries);
    atomic_store_explicit(slot, offset | tag_of(key), memory_order_release);
}
