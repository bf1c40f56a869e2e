/* Reads texts as chunks: the runs of bytes between ASCII white space.
 *
 * No token crosses white space or depends on what lies beyond it, so a chunk always gives the same
 * tokens, and only one that is not in the cache enters the tokenizer. A window of chunks is split,
 * then hashed and prefetched, and then looked up, so that its cache misses overlap. */
#define _DEFAULT_SOURCE /* for madvise */
#include <sys/mman.h>

#include "bytes.h"
#include "tokens.h"

enum { KEY_BYTES = 32, MOST_TOKENS = 7, BLOCK_BYTES = 64, WINDOW = 384, AHEAD = 24 };
/* The cache starts small, which suits a call on one tweet, and grows as it fills. */
enum { FEWEST_BITS = 8, MORE_BITS = 3, MOST_BITS = 17, HUGE_PAGE = 1 << 21 };

/* A chunk's bytes, each XORed with a space, and then zeros. So no chunk has an empty entry's key.
 */
typedef union {
    bytes16 halves[2];
    uint64_t words[4];
} key;

typedef struct fs_cached_chunk {
    key key;
    int32_t types[MOST_TOKENS];
    int32_t n_types;
} entry;

_Static_assert(sizeof(entry) == FS_ENTRY_BYTES && FS_TEXT_SLACK >= (int)BLOCK_BYTES,
               "an entry is a cache line");

typedef struct {
    /* Starts and ends in turn. A block adds up to BLOCK_BYTES, and scribbles on a few more. */
    const uint8_t *edges[2 * WINDOW + 2 * BLOCK_BYTES];
    int n_edges;
    int chunk_ends[FS_MAX_RUN]; /* of the texts that end in the window */
    int n_texts_split, n_texts_done;
    int64_t n_tokens;
} window;

static bool make_cache(fs_chunk_cache *cache, int n_bits) {
    size_t size = sizeof(entry) << n_bits;
    free(cache->entries);
    cache->entries = aligned_alloc(size < HUGE_PAGE ? sizeof(entry) : HUGE_PAGE, size);
    if (!cache->entries) return false;
#ifdef MADV_HUGEPAGE
    if (size >= HUGE_PAGE) madvise(cache->entries, size, MADV_HUGEPAGE);
#endif
    memset(cache->entries, 0, size);
    cache->n_bits = n_bits;
    cache->n_misses = 0;
    return true;
}

static bool prepare_cache(fs_tokens *run) {
    fs_chunk_cache *cache = &run->cache;
    if (!cache->entries) return make_cache(cache, FEWEST_BITS);
    bool is_full = cache->n_bits < MOST_BITS && cache->n_misses >> cache->n_bits;
    return !is_full || make_cache(cache, cache->n_bits + MORE_BITS);
}

static inline key key_of(const uint8_t *chunk, ptrdiff_t length) {
    static const uint64_t ones_then_zeros[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const uint8_t *mask = (const uint8_t *)ones_then_zeros;
    mask += length < KEY_BYTES ? KEY_BYTES - length : 0;
    return (key){
        {(load16(chunk) ^ ' ') & load16(mask), (load16(chunk + 16) ^ ' ') & load16(mask + 16)}};
}

static inline uint64_t hash_of(const key *k) {
    return k->words[0] * 0x9E3779B97F4A7C15u + k->words[1] * 0xD6E8FEB86659FD93u +
           k->words[2] * 0xBF58476D1CE4E5B9u + k->words[3] * 0x94D049BB133111EBu;
}

static inline bool are_equal(const key *a, const key *b) {
    bytes16 same = (bytes16)((a->halves[0] == b->halves[0]) & (a->halves[1] == b->halves[1]));
    return set_lanes(same) == 0xFFFF;
}

static bool read_window(fs_tokens *run, window *w) {
    enum { MOST_CHUNKS = WINDOW + BLOCK_BYTES, ROOM = (MOST_TOKENS + 1) * MOST_CHUNKS };
    key keys[MOST_CHUNKS];
    entry *entries[MOST_CHUNKS + AHEAD];
    int64_t token_starts[MOST_CHUNKS + 1];
    int n_chunks = w->n_edges / 2;
    int64_t n_tokens = w->n_tokens;
    run->tokens = fs_reserve(&run->token_memory, (size_t)(n_tokens + ROOM) * sizeof *run->tokens);
    if (!run->tokens || !prepare_cache(run)) return false;

    entry *all = run->cache.entries;
    int shift = 64 - run->cache.n_bits;
    for (int i = 0; i < n_chunks; i++)
        keys[i] = key_of(w->edges[2 * i], w->edges[2 * i + 1] - w->edges[2 * i]);
    for (int i = 0; i < n_chunks; i++) {
        entries[i] = all + (hash_of(keys + i) >> shift);
        if (i < AHEAD) __builtin_prefetch(entries[i]);
    }
    for (int i = 0; i < AHEAD; i++) entries[n_chunks + i] = all;
    int32_t *tokens = run->tokens;
    for (int i = 0; i < n_chunks; i++) {
        __builtin_prefetch(entries[i + AHEAD]);
        entry *cached = entries[i];
        size_t length = (size_t)(w->edges[2 * i + 1] - w->edges[2 * i]);
        token_starts[i] = n_tokens;
        if (__builtin_expect(are_equal(&cached->key, keys + i) && length <= KEY_BYTES, true)) {
            memcpy(tokens + n_tokens, cached->types, sizeof *cached - sizeof(key));
            n_tokens += cached->n_types;
            continue;
        }
        fs_tokenizer chunk = fs_tokenize(w->edges[2 * i], length, run->cache.rules);
        int64_t end = fs_cut_tokens(run, &chunk, n_tokens, ROOM);
        if (end < 0) return false;
        tokens = run->tokens;
        if (length <= KEY_BYTES && end - n_tokens <= MOST_TOKENS) {
            cached->key = keys[i];
            for (int j = 0; j < end - n_tokens; j++) cached->types[j] = tokens[n_tokens + j];
            cached->n_types = (int32_t)(end - n_tokens);
            run->cache.n_misses++;
        }
        n_tokens = end;
    }
    token_starts[n_chunks] = w->n_tokens = n_tokens;

    for (; w->n_texts_done < w->n_texts_split; w->n_texts_done++)
        run->offsets[w->n_texts_done + 1] = token_starts[w->chunk_ends[w->n_texts_done]];
    w->n_edges %= 2;
    if (w->n_edges) w->edges[0] = w->edges[2 * n_chunks];
    return true;
}

/* A bit for each of the next BLOCK_BYTES that belongs to a chunk. */
static inline uint64_t chunk_bits(const uint8_t *p, ptrdiff_t n_left) {
    uint64_t spaces = 0;
    for (int i = 0; i < BLOCK_BYTES; i += 16) {
        bytes16 text = load16(p + i);
        spaces |= (uint64_t)set_lanes((bytes16)((text == ' ') | ((bytes16)(text - '\t') < 5))) << i;
    }
    return ~spaces & (n_left < BLOCK_BYTES ? (UINT64_C(1) << n_left) - 1 : UINT64_MAX);
}

static inline int count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return (int)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56);
}

/* Writing too many costs less than the branch that would stop in time. */
static inline void add_edges(window *w, const uint8_t *block, uint64_t bits) {
    enum { AT_ONCE = 16 };
    const uint8_t **edge = w->edges + w->n_edges;
    w->n_edges += count_bits(bits);
    do {
#pragma GCC unroll 16
        for (int i = 0; i < AT_ONCE; i++, bits &= bits - 1)
            *edge++ = block + __builtin_ctzll(bits | UINT64_C(1) << 63);
    } while (bits);
}

static bool split(fs_tokens *run, window *w, const uint8_t *text, ptrdiff_t length) {
    uint64_t was_inside = 0;
    for (ptrdiff_t at = 0; at <= length; at += BLOCK_BYTES) {
        if (w->n_edges >= 2 * WINDOW && !read_window(run, w)) return false;
        uint64_t inside = chunk_bits(text + at, length - at);
        add_edges(w, text + at, inside ^ (inside << 1 | was_inside));
        was_inside = inside >> 63;
    }
    w->chunk_ends[w->n_texts_split++] = w->n_edges / 2;
    return true;
}

bool fs_read_texts(fs_tokens *run, const fs_tokenizer *texts, int n_texts) {
    window w;
    w.n_edges = w.n_texts_split = w.n_texts_done = 0;
    w.n_tokens = 0;
    int rules = n_texts ? texts->rules & ~FS_TOKEN_LIST : run->cache.rules;
    if (fs_has_too_many_types(run) || rules != run->cache.rules) fs_forget_types(run);
    run->cache.rules = rules;
    run->first_new = run->n_types;
    run->looked_up_in = NULL;
    for (const fs_tokenizer *text = texts; text < texts + n_texts; text++) {
        if (text->rules == rules) {
            if (!split(run, &w, text->text, text->end - text->text)) return false;
        } else { /* a list of tokens */
            if (w.n_texts_done < w.n_texts_split && !read_window(run, &w)) return false;
            fs_tokenizer list = *text;
            if ((w.n_tokens = fs_cut_tokens(run, &list, w.n_tokens, 0)) < 0) return false;
            run->offsets[w.n_texts_done = ++w.n_texts_split] = w.n_tokens;
        }
    }
    return read_window(run, &w);
}
