/* Splits texts into chunks, and takes their tokens from the cache. */
#include "../text/edges.h"
#include "reading.h"

/* Returns the end of the edges: each chunk's start, and then its end. */
static const uint8_t **split(const uint8_t *text, ptrdiff_t length, const uint8_t **edges) {
    uint64_t was_inside = 0;
    for (ptrdiff_t at = 0; at <= length; at += BLOCK_BYTES) {
        uint64_t inside = chunk_bits(text + at, length - at);
        edges = add_edges(edges, text + at, inside ^ (inside << 1 | was_inside));
        was_inside = inside >> 63;
    }
    return edges;
}

/* Each of the three loops starts the loads that the next will wait for, so their misses overlap. */
static void look_up_chunks(fs_reader *reader, ptrdiff_t n_chunks) {
    enum { AT_ONCE = 128, QUICK_TOKENS = 3 };
    const uint8_t *entries = reader->cache->entries;
    _Atomic uint32_t *slots = reader->cache->slots;
    const int shift = reader->cache->shift;
    const void **tokens = reader->tokens;
    fs_spelling spellings[AT_ONCE];
    _Atomic uint32_t *homes[AT_ONCE];
    const fs_chunk_entry *likely[AT_ONCE];
    uint32_t counts = 0;
    for (ptrdiff_t first = 0; first < n_chunks; first += AT_ONCE) {
        ptrdiff_t n = n_chunks - first < AT_ONCE ? n_chunks - first : AT_ONCE;
        const uint8_t *const *edges = reader->edges + 2 * first;
        uint32_t *counts_before = reader->counts_before + first;
        for (ptrdiff_t i = 0; i < n; i++) {
            spellings[i] =
                fs_short_spelling(edges[2 * i], (size_t)(edges[2 * i + 1] - edges[2 * i]));
            __builtin_prefetch(homes[i] = slots + (fs_hash_spelling(spellings[i]) >> shift));
        }
        for (ptrdiff_t i = 0; i < n; i++)
            __builtin_prefetch(likely[i] = (const void *)fs_entry_in(entries, homes[i]));
        for (ptrdiff_t i = 0; i < n; i++) {
            const fs_chunk_entry *entry = likely[i];
            uint64_t misfit = (entry->spelling.head ^ spellings[i].head) |
                              (entry->spelling.tail ^ spellings[i].tail) |
                              (entry->counts & (FS_ONE_SHOUTED - 1 - QUICK_TOKENS));
            counts_before[i] = counts;
            if (__builtin_expect(misfit != 0, false)) {
                counts = fs_read_odd_chunk(reader, edges + 2 * i, counts);
                continue;
            }
            const void **out = tokens + counts % FS_ONE_SHOUTED;
            for (int t = 0; t < QUICK_TOKENS; t++) out[t] = entries + entry->tokens[t];
            __builtin_prefetch(entries + entry->tokens[0] + sizeof(fs_spelling));
            counts += entry->counts;
        }
    }
    reader->counts_before[n_chunks] = counts;
}
