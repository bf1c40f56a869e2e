#include "counter.h"

#include <stdlib.h>

enum { TOKENS_AT_ONCE = 512 };

void fs_free_counter(fs_counter *c) {
    free(c->words.bytes), free(c->words.offsets), free(c->words.slots), free(c->counts);
    fs_free_tokens(&c->run);
    free(c->word_of_type.data);
    *c = (fs_counter){0};
}

static void reindex(fs_counter *c) {
    if (!c->words.slots) return;
    memset(c->words.slots, 0, (c->words.mask + 1) * sizeof *c->words.slots);
    fs_index_words(&c->words);
}

/* Once the words have other ids. */
static void renew(fs_counter *c) {
    if (c->word_of_type.data) memset(c->word_of_type.data, 0, c->word_of_type.capacity);
    reindex(c);
}

void fs_clear_counter(fs_counter *c) {
    c->words.n_words = 0;
    renew(c);
}

static bool double_words(fs_counter *c) {
    size_t capacity = c->word_capacity ? 2 * c->word_capacity : 1024;
    if (capacity > INT32_MAX) return false;
    int64_t *offsets = realloc(c->words.offsets, (capacity + 1) * sizeof *offsets);
    if (offsets) c->words.offsets = offsets, offsets[0] = 0;
    int64_t *counts = realloc(c->counts, capacity * sizeof *counts);
    if (counts) c->counts = counts;
    uint64_t *slots =
        offsets && counts ? realloc(c->words.slots, 2 * capacity * sizeof *slots) : NULL;
    if (!slots) return false;
    c->words.slots = slots, c->words.mask = 2 * capacity - 1, c->word_capacity = capacity;
    reindex(c);
    return true;
}

static int32_t append(fs_counter *c, const uint8_t *word, size_t length, uint64_t hash) {
    fs_vocabulary *v = &c->words;
    if ((size_t)v->n_words == c->word_capacity && !double_words(c)) return -1;
    size_t start = (size_t)v->offsets[v->n_words];
    size_t needed = start + length + FS_WORD_SLACK;
    if (needed > c->byte_capacity) {
        uint8_t *bytes = realloc(v->bytes, 2 * needed);
        if (!bytes) return -1;
        v->bytes = bytes, c->byte_capacity = 2 * needed;
    }
    memcpy(v->bytes + start, word, length);
    *fs_find_slot(v, word, length, hash) = fs_make_slot(hash, v->n_words);
    c->counts[v->n_words] = 0;
    v->offsets[v->n_words + 1] = (int64_t)(start + length);
    return v->n_words++;
}

static inline int32_t add(fs_counter *c, const uint8_t *word, size_t length, uint64_t hash,
                          int64_t count) {
    int32_t id = c->word_capacity ? fs_slot_id(*fs_find_slot(&c->words, word, length, hash)) : -1;
    if (id < 0 && (id = append(c, word, length, hash)) < 0) return -1;
    c->counts[id] += count;
    return id;
}

/* Gives a word to each of these tokens' types that has none yet. That takes a chain of loads that
 * may each miss the cache, so the types go down it together. */
static bool find_words(fs_counter *c, const int32_t *tokens, int n_tokens, bool keeps_empty) {
    const fs_tokens *run = &c->run;
    int32_t *words = c->word_of_type.data;
    int32_t unmet[TOKENS_AT_ONCE];
    int n_unmet = 0;
    for (int i = 0; i < n_tokens; i++) __builtin_prefetch(words + tokens[i]);
    for (int i = 0; i < n_tokens; i++) {
        unmet[n_unmet] = tokens[i];
        n_unmet += !words[tokens[i]];
    }
    for (int i = 0; i < n_unmet; i++) {
        __builtin_prefetch(run->types.each + unmet[i]);
        __builtin_prefetch(run->types.hashes + unmet[i]);
    }
    for (int i = 0; i < n_unmet && c->word_capacity; i++) {
        __builtin_prefetch(fs_bytes_of(&run->types, unmet[i]));
        __builtin_prefetch(c->words.slots + (run->types.hashes[unmet[i]] & c->words.mask));
    }
    for (int i = 0; i < n_unmet; i++) {
        int32_t type = unmet[i];
        size_t length = run->types.each[type].length;
        if (!length && !keeps_empty) continue;
        words[type] =
            add(c, fs_bytes_of(&run->types, type), length, run->types.hashes[type], 0) + 1;
        if (!words[type]) return false;
    }
    return true;
}

bool fs_count_texts(fs_counter *c, const fs_tokenizer *texts, int n_texts, bool keeps_empty) {
    fs_tokens *run = &c->run;
    if (!fs_read_texts(run, texts, n_texts)) return false;
    int32_t *words = fs_reserve(&c->word_of_type, (size_t)run->types.n_types * sizeof *words);
    if (!words) return false;
    memset(words + run->types.first_new, 0,
           (size_t)(run->types.n_types - run->types.first_new) * sizeof *words);
    int32_t *tokens = run->tokens;
    for (int64_t i = 0; run->reads_surface && i < run->offsets[n_texts]; i++)
        tokens[i] ^= tokens[i] >> 31; /* its features are counted as words */
    for (int64_t at = 0, n; (n = run->offsets[n_texts] - at) > 0; at += n) {
        n = n < TOKENS_AT_ONCE ? n : TOKENS_AT_ONCE;
        if (!find_words(c, tokens + at, (int)n, keeps_empty)) return false;
    }
    int64_t n_ids = 0;
    for (int64_t i = 0, at = 0; i < n_texts; i++) {
        for (int64_t end = run->offsets[i + 1]; at < end; at++) {
            int32_t word = words[tokens[at]] - 1;
            if (word < 0) continue;
            tokens[n_ids++] = word;
            c->counts[word]++;
        }
        run->offsets[i + 1] = n_ids;
    }
    return true;
}

bool fs_merge_counter(fs_counter *total, const fs_counter *part, int32_t *new_ids) {
    enum { GROUP = 16 }; /* the total's slots are far out of cache, so fetch several at once */
    const fs_vocabulary *v = &part->words;
    for (int32_t first = 0; first < v->n_words; first += GROUP) {
        int32_t end = v->n_words - first < GROUP ? v->n_words : first + GROUP;
        uint64_t hashes[GROUP];
        for (int32_t id = first; id < end; id++) {
            hashes[id - first] = fs_hash(v->bytes + v->offsets[id], fs_word_length(v, id));
            if (total->word_capacity)
                __builtin_prefetch(total->words.slots + (hashes[id - first] & total->words.mask));
        }
        for (int32_t id = first; id < end; id++) {
            new_ids[id] = add(total, v->bytes + v->offsets[id], fs_word_length(v, id),
                              hashes[id - first], part->counts[id]);
            if (new_ids[id] < 0) return false;
        }
    }
    return true;
}

void fs_prune_counter(fs_counter *c, int64_t min_count, int32_t *new_ids) {
    fs_vocabulary *v = &c->words;
    int32_t n_kept = 0;
    int64_t start = 0;
    for (int32_t id = 0; id < v->n_words; id++) {
        int64_t end = v->offsets[id + 1];
        new_ids[id] = c->counts[id] >= min_count ? n_kept : FS_PRUNED;
        if (c->counts[id] >= min_count) {
            memmove(v->bytes + v->offsets[n_kept], v->bytes + start, (size_t)(end - start));
            c->counts[n_kept] = c->counts[id];
            v->offsets[n_kept + 1] = v->offsets[n_kept] + end - start;
            n_kept++;
        }
        start = end;
    }
    v->n_words = n_kept;
    renew(c);
}

typedef struct {
    int64_t count;
    uint64_t prefix; /* big-endian, so that most comparisons never read the word */
    const uint8_t *word;
    uint32_t length;
    int32_t id;
} ranked_word;

static int compare_ranks(const void *left, const void *right) {
    const ranked_word *a = left;
    const ranked_word *b = right;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    if (a->prefix != b->prefix) return a->prefix < b->prefix ? -1 : 1;
    int order = memcmp(a->word, b->word, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

bool fs_rank_words(fs_counter *c, uint8_t *bytes, int64_t *offsets, int64_t *counts,
                   int32_t *new_ids) {
    fs_vocabulary *v = &c->words;
    free(v->slots), v->slots = NULL;
    ranked_word *ranked = malloc(((size_t)v->n_words + 1) * sizeof *ranked);
    if (!ranked) return false;
    for (int32_t id = 0; id < v->n_words; id++) {
        const uint8_t *word = v->bytes + v->offsets[id];
        size_t length = fs_word_length(v, id);
        ranked[id] = (ranked_word){c->counts[id], __builtin_bswap64(fs_load_bytes(word, length)),
                                   word, (uint32_t)length, id};
    }
    qsort(ranked, (size_t)v->n_words, sizeof *ranked, compare_ranks);
    offsets[0] = 0;
    for (int32_t rank = 0; rank < v->n_words; rank++) {
        memcpy(bytes + offsets[rank], ranked[rank].word, ranked[rank].length);
        offsets[rank + 1] = offsets[rank] + ranked[rank].length;
        counts[rank] = ranked[rank].count, new_ids[ranked[rank].id] = rank;
    }
    free(ranked);
    return true;
}

void fs_renumber(int32_t *ids, int64_t n_ids, const int32_t *new_ids) {
    for (int64_t i = 0; i < n_ids; i++)
        if ((uint32_t)ids[i] < FS_PRUNED) ids[i] = new_ids[ids[i]];
}
