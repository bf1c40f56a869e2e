/* Reads texts for training, as chunks. Each build includes this once, with vectors of WIDE_BYTES,
 * and names the result READ_TEXTS.
 *
 * Only a chunk that is not in the cache enters the tokenizer. A window of chunks is split, then
 * hashed, and then looked up behind its prefetches, so that its cache misses overlap. */
#include "edges.h"
#include "tokens.h"

enum { KEY_BYTES = 32, MOST_TOKENS = 7, WINDOW = 256, AHEAD = 40 };
enum { KEY_PARTS = KEY_BYTES / WIDE_BYTES, MOST_CHUNKS = WINDOW + BLOCK_BYTES };

/* A chunk's bytes, each XORed with a space, and then zeros. So no chunk has an empty entry's key.
 * One that is too long gets the key of a lone NUL after a space, which no chunk has either. */
typedef union {
    wide parts[KEY_PARTS];
    uint64_t words[KEY_BYTES / 8];
} key;

typedef struct fs_cached_chunk {
    key key;
    int32_t types[MOST_TOKENS];
    int32_t n_types;
} entry;

_Static_assert(sizeof(entry) == FS_ENTRY_BYTES && FS_TEXT_SLACK >= (int)BLOCK_BYTES, "sizes agree");

typedef struct {
    /* Starts and ends in turn. A block adds up to BLOCK_BYTES, and scribbles on a few more. */
    const uint8_t *edges[2 * MOST_CHUNKS];
    int n_edges;
    int chunk_ends[FS_MAX_RUN]; /* of the texts that end in the window */
    int n_texts_split;
    int n_texts_done;
    int64_t n_tokens;
} window;

#if WIDE_BYTES == 32
static inline int count_bits(uint64_t bits) { return __builtin_popcountll(bits); }
static inline uint64_t lowest_bit(uint64_t bits) { return _tzcnt_u64(bits); }
#else
static inline int count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return (int)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56);
}

static inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits | UINT64_C(1) << 63); }
#endif

static inline void make_key(const uint8_t *chunk, ptrdiff_t length, key *out) {
    static const uint64_t ones_then_zeros[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    if (__builtin_expect(length > KEY_BYTES, false)) {
        *out = (key){.words = {' ' << 8}};
        return;
    }
    const uint8_t *mask = (const uint8_t *)ones_then_zeros + KEY_BYTES - length;
    for (int i = 0; i < KEY_PARTS; i++)
        out->parts[i] =
            (load_wide(chunk + i * WIDE_BYTES) ^ ' ') & load_wide(mask + i * WIDE_BYTES);
}

static inline uint64_t hash_of(const key *k) {
    return (k->words[0] + k->words[2]) * 0x9E3779B97F4A7C15u +
           (k->words[1] + k->words[3]) * 0xD6E8FEB86659FD93u;
}

static inline bool are_equal(const key *a, const key *b) {
    wide same = (wide)(a->parts[0] == b->parts[0]);
    for (int i = 1; i < KEY_PARTS; i++) same &= (wide)(a->parts[i] == b->parts[i]);
    return wide_lanes(same) == UINT32_MAX >> (32 - WIDE_BYTES);
}

/* Returns the end of its tokens, or -1. */
static __attribute__((noinline)) int64_t read_new_chunk(fs_tokens *run, const uint8_t *const *edges,
                                                        const key *sought, entry *cached,
                                                        int64_t at) {
    fs_tokenizer chunk = fs_tokenize(edges[0], (size_t)(edges[1] - edges[0]), run->cache.rules);
    run->cache.n_tokenised++;
    int64_t end = fs_cut_tokens(run, &chunk, at, (MOST_TOKENS + 1) * MOST_CHUNKS);
    if (end >= 0 && edges[1] - edges[0] <= KEY_BYTES && end - at <= MOST_TOKENS) {
        cached->key = *sought;
        cached->types[0] = run->tokens[at];
        for (int64_t i = 1; i < end - at; i++) cached->types[i] = run->tokens[at + i];
        cached->n_types = (int32_t)(end - at);
        run->cache.n_misses++;
    }
    return end;
}

static bool read_window(fs_tokens *run, window *w) {
    key keys[MOST_CHUNKS];
    entry *entries[MOST_CHUNKS + AHEAD];
    int64_t token_starts[MOST_CHUNKS + 1];
    ptrdiff_t n_chunks = w->n_edges / 2;
    int64_t n_tokens = w->n_tokens;
    size_t room = (size_t)n_tokens + (MOST_TOKENS + 1) * MOST_CHUNKS;
    int32_t *tokens = run->tokens = fs_reserve(&run->token_memory, room * sizeof *tokens);
    if (!tokens || !fs_prepare_cache(&run->cache)) return false;

    run->cache.n_tried += n_chunks;
    entry *all = run->cache.entries;
    int shift = 64 - run->cache.n_bits;
    for (ptrdiff_t i = 0; i < n_chunks; i++)
        make_key(w->edges[2 * i], w->edges[2 * i + 1] - w->edges[2 * i], keys + i);
    for (ptrdiff_t i = 0; i < n_chunks; i++) entries[i] = all + (hash_of(keys + i) >> shift);
    for (ptrdiff_t i = 0; i < AHEAD; i++) entries[n_chunks + i] = all;
    for (ptrdiff_t i = 0; i < AHEAD; i++) __builtin_prefetch(entries[i]);
    for (ptrdiff_t i = 0; i < n_chunks; i++) {
        __builtin_prefetch(entries[i + AHEAD]);
        entry *cached = entries[i];
        token_starts[i] = n_tokens;
        if (__builtin_expect(are_equal(&cached->key, keys + i), true)) {
            memcpy(tokens + n_tokens, (const char *)cached + sizeof(key),
                   sizeof *cached - sizeof(key));
            n_tokens += cached->n_types;
        } else {
            n_tokens = read_new_chunk(run, w->edges + 2 * i, keys + i, cached, n_tokens);
            if (n_tokens < 0) return false;
            tokens = run->tokens;
        }
    }
    token_starts[n_chunks] = w->n_tokens = n_tokens;

    for (; w->n_texts_done < w->n_texts_split; w->n_texts_done++)
        run->offsets[w->n_texts_done + 1] = token_starts[w->chunk_ends[w->n_texts_done]];
    w->n_edges %= 2;
    if (w->n_edges) w->edges[0] = w->edges[2 * n_chunks];
    return true;
}

/* Returns the end of the edges, and scribbles on a few more: that costs less than the branch that
 * would stop in time. */
static inline const uint8_t **add_edges(const uint8_t **edge, const uint8_t *block, uint64_t bits) {
    enum { AT_ONCE = 14 };
    const uint8_t **end = edge + count_bits(bits);
    __asm__("" : "+r"(block)); /* or each edge would add up its parts again */
    do {
#pragma GCC unroll 14
        for (int i = 0; i < AT_ONCE; i++, bits &= bits - 1) {
            const uint8_t *place = block + lowest_bit(bits);
            __asm__("" : "+r"(place)); /* packing these into vectors would be slower */
            *edge++ = place;
        }
    } while (bits);
    return end;
}

static inline bool split(fs_tokens *run, window *w, const uint8_t *text, ptrdiff_t length) {
    uint64_t was_inside = 0;
    for (ptrdiff_t at = 0; at <= length; at += BLOCK_BYTES) {
        if (w->n_edges >= 2 * WINDOW && !read_window(run, w)) return false;
        uint64_t inside = chunk_bits(text + at, length - at);
        uint64_t changes = inside ^ (inside << 1 | was_inside);
        w->n_edges = (int)(add_edges(w->edges + w->n_edges, text + at, changes) - w->edges);
        was_inside = inside >> 63;
    }
    w->chunk_ends[w->n_texts_split++] = w->n_edges / 2;
    return true;
}

bool READ_TEXTS(fs_tokens *run, const fs_tokenizer *texts, int n_texts) {
    window w;
    w.n_edges = w.n_texts_split = w.n_texts_done = 0;
    w.n_tokens = 0;
    for (const fs_tokenizer *text = texts; text < texts + n_texts; text++) {
        if (text->rules == run->cache.rules) {
            if (!split(run, &w, text->text, text->end - text->text)) return false;
        } else { /* a list of tokens */
            fs_tokenizer list = *text;
            if (w.n_texts_done < w.n_texts_split && !read_window(run, &w)) return false;
            if ((w.n_tokens = fs_cut_tokens(run, &list, w.n_tokens, 0)) < 0) return false;
            run->offsets[w.n_texts_done = ++w.n_texts_split] = w.n_tokens;
        }
    }
    return read_window(run, &w);
}
