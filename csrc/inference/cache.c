#define _DEFAULT_SOURCE /* for anonymous maps and madvise */
#include "cache.h"

#include <stdlib.h>
#include <sys/mman.h>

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
    if (size >= FS_HUGE_PAGE) madvise(memory, n_bytes, MADV_HUGEPAGE);
#endif
    cache->slots = (void *)memory;
    cache->entries = memory + index_bytes(size);
    cache->shift = 32 - __builtin_ctzll(size / FS_ENTRY_ALIGNMENT);
    cache->size = size;
    atomic_init(&cache->n_asked, FS_CACHE_LINE);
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
    n_bytes = fs_rounded_up(n_bytes, FS_CACHE_LINE);
    size_t start = atomic_fetch_add_explicit(&cache->n_asked, n_bytes, memory_order_relaxed);
    return start + n_bytes <= cache->size ? cache->entries + start : NULL;
}

/* Two threads may take one slot at once. The loser's entry is made again when it is next met. */
void fs_publish(fs_cache *cache, const fs_cache_key *key, fs_role role, const fs_entry *entry) {
    if (key->length > FS_LONGEST_SPELLING || fs_find_entry(cache, key, role)) return;
    _Atomic uint32_t *group = fs_group_of(cache, key->hash, role);
    unsigned empty = fs_slots_tagged(group, 0);
    if (!empty) return;
    unsigned home = fs_home_of(cache, key->hash, role) % FS_SLOTS_A_GROUP;
    unsigned place = empty >> 2 * home & 1 ? home : (unsigned)__builtin_ctz(empty) / 2;
    uint32_t offset = (uint32_t)((const uint8_t *)entry - cache->entries);
    atomic_store_explicit(group + place, offset | fs_tag_of(key->hash, role), memory_order_release);
}
