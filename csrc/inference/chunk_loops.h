/* Splits texts into chunks, and takes their tokens from the cache. */
#include "../text/edges.h"
#include "reading.h"

/* Copies a text to `start` in the run. Returns the end of the edges: each chunk's start, and then
 * its end. It scribbles on a few more, which costs less than the branch that would stop in time. */
static uint16_t *split(fs_reader *reader, const uint8_t *text, ptrdiff_t length, ptrdiff_t start,
                       uint16_t *edges) {
    typedef uint16_t eight __attribute__((vector_size(16), aligned(2), may_alias));
    const fs_set_bits *table = &reader->layout->set_bits;
    uint8_t *copy = reader->text + start;
    eight place = (eight){0} + (uint16_t)start;
    uint64_t was_inside = 0;
    for (ptrdiff_t at = 0; at <= length; at += BLOCK_BYTES) {
        __builtin_prefetch(text + at + FS_RUN_BYTES, 0, 0);
        uint64_t inside = chunk_bits(text + at, length - at);
        uint64_t changes = inside ^ (inside << 1 | was_inside);
        was_inside = inside >> 63;
        memcpy(copy + at, text + at, BLOCK_BYTES);
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, changes >>= 8, place += 8) {
            *(eight *)edges = place + *(const eight *)table->places[changes & 0xFF];
            edges += table->counts[changes & 0xFF];
        }
    }
    return edges;
}

/* Writes the tokens of an entry that has at most three, and scribbles on those after them. */
static inline void write_tokens(const uint8_t *entries, const fs_entry *entry, const void **out) {
#if WIDE_BYTES == 32
    __m256i offsets = _mm256_cvtepu32_epi64(_mm_load_si128((const void *)&entry->counts));
    offsets = _mm256_permute4x64_epi64(offsets, _MM_SHUFFLE(0, 3, 2, 1));
    _mm256_storeu_si256((void *)out,
                        _mm256_add_epi64(offsets, _mm256_set1_epi64x((intptr_t)entries)));
#else
    for (int t = 0; t < 3; t++) out[t] = entries + entry->tokens[t];
#endif
}

/* Each loop finds what the one before it had prefetched. Only a chunk's home slot is tried here,
 * which has the common ones. An entry that is only a type is never there. */
static void look_up_chunks(fs_reader *reader, ptrdiff_t n_chunks) {
    enum { AT_ONCE = 256, MANY_TOKENS = FS_ONE_SHOUTED - 4 };
    const fs_cache *shared = reader->cache;
    const fs_cache cache = {shared->entries, shared->slots, shared->shift, 0, 0}; /* in registers */
    const uint8_t *text = reader->text;
    const void **tokens = reader->tokens;
    fs_spelling spellings[AT_ONCE];
    const void *places[AT_ONCE];
    fs_counts counts = 0;
    for (ptrdiff_t first = 0; first < n_chunks; first += AT_ONCE) {
        ptrdiff_t n = n_chunks - first < AT_ONCE ? n_chunks - first : AT_ONCE;
        const uint16_t *edges = reader->edges + 2 * first;
        fs_counts *counts_before = reader->counts_before + first;
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < n; i++)
            spellings[i] =
                fs_short_spelling(text + edges[2 * i], (size_t)edges[2 * i + 1] - edges[2 * i]);
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < n; i++) {
            uint32_t home = fs_home_of(&cache, fs_hash_spelling(spellings[i]), FS_AS_CHUNK);
            __builtin_prefetch(places[i] = (const void *)(cache.slots + home));
        }
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < n; i++)
            __builtin_prefetch(places[i] = fs_entry_in(&cache, (void *)places[i]));
        for (ptrdiff_t i = 0; i < n; i++) {
            const fs_entry *entry = places[i];
            counts_before[i] = counts;
            fs_counts more = entry->counts;
            bool is_quick = fs_are_equal(entry->spelling, spellings[i]) && !(more & MANY_TOKENS);
            if (__builtin_expect(is_quick, true)) {
                write_tokens(cache.entries, entry, tokens + fs_n_tokens(counts));
                counts += more;
            } else {
                const uint8_t *start = text + edges[2 * i], *end = text + edges[2 * i + 1];
                counts = fs_read_odd_chunk(reader, start, end, counts);
            }
        }
    }
    reader->counts_before[n_chunks] = counts;
}
