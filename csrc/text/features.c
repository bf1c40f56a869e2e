#include "features.h"

#include "reader.h"

/* The lengths of character n-grams, with a mark on each side of the word. From the CJK radicals up,
 * a character says as much as two letters, and counts as two. */
enum { SHORTEST_NGRAM = 2, LONGEST_NGRAM = 5, FIRST_WIDE_CODE = 0x2E80, WORD_EDGE = ' ' };

void fs_free_feature_list(fs_feature_list *list) {
    free(list->feature_memory.data);
    free(list->seen_memory.data);
    *list = (fs_feature_list){0};
}

static bool make_room(fs_feature_list *list, int64_t n_more) {
    size_t size = (size_t)(list->n_features + n_more) * sizeof(fs_feature);
    return (list->features = fs_reserve(&list->feature_memory, size));
}

static inline void add(fs_feature_list *list, int32_t id, int64_t place) {
    list->features[list->n_features++] = (fs_feature){id, (int32_t)place};
}

static inline int32_t keyed_id(fs_features *features, uint64_t key) {
    int32_t id = fs_key_id(&features->keys, key);
    return id < 0 ? id : features->words.n_words + id;
}

/* The hashes that a text has given so far. */
typedef struct {
    uint64_t *slots;
    uint64_t mask;
} hash_set;

static hash_set empty_set(fs_feature_list *list, int64_t n_hashes) {
    size_t n_slots = 16;
    while (n_slots < 3 * (size_t)n_hashes) n_slots *= 2;
    uint64_t *slots = fs_reserve(&list->seen_memory, n_slots * sizeof *slots);
    if (slots) memset(slots, 0, n_slots * sizeof *slots);
    return (hash_set){slots, n_slots - 1};
}

static inline bool is_new(hash_set seen, uint64_t hash) {
    uint64_t stored = hash | UINT64_C(1) << 63;
    for (uint64_t place = hash;; place++) {
        uint64_t *slot = seen.slots + (place & seen.mask);
        if (*slot == stored) return false;
        if (!*slot) {
            *slot = stored;
            return true;
        }
    }
}

/* A token that starts with neither a letter nor a digit ends a negator's scope early. */
static bool find_words(const fs_features *features, const fs_tokens *text, fs_feature_list *out) {
    const uint8_t *scopes = features->scopes;
    int n_negated = 0; /* left in the scope that is open */
    if (!make_room(out, text->n_tokens)) return false;
    for (int64_t i = 0; i < text->n_tokens; i++) {
        const fs_token *token = text->tokens + i;
        int32_t id = token->word;
        if (scopes && id >= 0 && scopes[id]) {
            n_negated = scopes[id];
        } else if (n_negated && fs_is_alnum(fs_read(token->bytes, token->bytes + token->length))) {
            n_negated--;
            if (id >= 0) id += features->words.n_words;
        } else {
            n_negated = 0;
        }
        add(out, id, i);
    }
    return true;
}

static inline uint64_t pair_key(const fs_token *second) {
    return fs_key((second[-1].hash + 1) * 0x9E3779B97F4A7C15u + second->hash);
}

static bool find_terms(fs_features *features, const fs_tokens *text, fs_feature_list *out) {
    hash_set seen = empty_set(out, 2 * text->n_tokens);
    if (!seen.slots || !make_room(out, 2 * text->n_tokens)) return false;
    for (int64_t i = 0; i < text->n_tokens; i++) {
        if (i) fs_prefetch_key(&features->keys, pair_key(text->tokens + i));
        if (is_new(seen, text->tokens[i].hash)) add(out, text->tokens[i].word, i);
    }
    for (int64_t i = 1; i < text->n_tokens; i++) {
        uint64_t key = pair_key(text->tokens + i);
        if (is_new(seen, key)) add(out, keyed_id(features, key), i);
    }
    return true;
}

/* `recent` holds the last characters, newest first, and zeros before the word's start. */
static inline void add_ngrams_ending_in(uint32_t code, uint32_t *recent, fs_features *features,
                                        int64_t place, fs_feature_list *out) {
    memmove(recent + 1, recent, (LONGEST_NGRAM - 1) * sizeof *recent);
    recent[0] = code;
    uint64_t hash = 0;
    for (int i = 0, length = 0; i < LONGEST_NGRAM && recent[i]; i++) {
        length += recent[i] >= FIRST_WIDE_CODE ? 2 : 1;
        if (length > LONGEST_NGRAM) break;
        hash = (hash ^ hash >> 32 ^ recent[i]) * 0x9E3779B97F4A7C15u;
        if (length >= SHORTEST_NGRAM) add(out, keyed_id(features, fs_key(hash)), place);
    }
}

static bool add_ngrams(fs_features *features, fs_token word, int64_t place, fs_feature_list *out) {
    uint32_t recent[LONGEST_NGRAM] = {WORD_EDGE};
    if (!make_room(out, ((int64_t)word.length + 1) * LONGEST_NGRAM)) return false;
    for (const uint8_t *p = word.bytes, *end = p + word.length; p < end;) {
        fs_char c = *p < 0x80 ? (fs_char){.code = *p, .next = p + 1} : fs_decode_utf8(p, end);
        add_ngrams_ending_in(c.code, recent, features, place, out);
        p = c.next;
    }
    add_ngrams_ending_in(WORD_EDGE, recent, features, place, out);
    return true;
}

static bool find_spellings(fs_features *features, const fs_tokens *text, fs_feature_list *out) {
    hash_set seen = empty_set(out, text->n_tokens);
    if (!seen.slots) return false;
    for (int64_t i = 0; i < text->n_tokens; i++) {
        fs_token token = text->tokens[i];
        if (!is_new(seen, token.hash)) continue;
        if (!(token.word < 0 ? add_ngrams(features, token, i, out) : make_room(out, 1)))
            return false;
        if (token.word >= 0) add(out, token.word, i);
    }
    return true;
}

bool fs_find_features(fs_features *features, fs_tokens *text, fs_feature_list *out) {
    fs_look_up_words(text, &features->words);
    out->n_features = 0;
    switch (features->kind) {
    case FS_WORDS: return find_words(features, text, out);
    case FS_TERMS: return find_terms(features, text, out);
    case FS_SPELLINGS: return find_spellings(features, text, out);
    }
    return false;
}
