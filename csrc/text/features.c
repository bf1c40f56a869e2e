#include "features.h"

#include "reader.h"

/* The lengths of character n-grams, with a mark on each side of the word. From the CJK radicals up,
 * a character says as much as two letters, and counts as two. */
enum { SHORTEST_NGRAM = 2, LONGEST_NGRAM = 5, FIRST_WIDE_CODE = 0x2E80, WORD_EDGE = ' ' };

typedef struct {
    const int32_t *types;
    int64_t length;
} token_span;

void fs_free_feature_list(fs_feature_list *list) {
    free(list->id_memory.data);
    free(list->meaning_memory.data);
    free(list->part_memory.data);
    free(list->seen_memory.data);
    *list = (fs_feature_list){0};
}

/* Returns where the next id goes. */
static inline int32_t *make_room(fs_feature_list *list, int64_t n_more) {
    list->ids = fs_reserve(&list->id_memory, (size_t)(list->n_ids + n_more) * sizeof *list->ids);
    return list->ids ? list->ids + list->n_ids : NULL;
}

static inline int32_t id_or_place(const fs_feature_list *list, int32_t id, int64_t place) {
    return list->wants_places ? (int32_t)place : id;
}

static inline int32_t keyed_id(fs_features *features, uint64_t key) {
    int32_t id = fs_key_id(&features->keys, key);
    return id < 0 ? id : features->words.n_words + id;
}

/* The hashes that a text has given so far. Most slots stay empty, so that branches are foreseen. */
typedef struct {
    uint64_t *slots;
    uint64_t mask;
} hash_set;

static hash_set empty_set(fs_feature_list *list, int64_t n_hashes) {
    size_t n_slots = 256;
    while (n_slots < 3 * (size_t)n_hashes) n_slots *= 2;
    uint64_t *slots = fs_reserve(&list->seen_memory, n_slots * sizeof *slots);
    if (slots) memset(slots, 0, n_slots * sizeof *slots);
    return (hash_set){slots, n_slots - 1};
}

static inline bool is_new(hash_set seen, uint64_t hash) {
    uint64_t stored = hash | UINT64_C(1) << 63;
    for (uint64_t place = hash;; place++) {
        uint64_t *slot = seen.slots + (place & seen.mask);
        uint64_t found = *slot;
        if ((found == 0) | (found == stored)) {
            *slot = stored;
            return !found;
        }
    }
}

/* Words. The detail is how many tokens a negator negates, 0 for a token that ends a scope early,
 * as one does that starts with neither a letter nor a digit, or else NEGATABLE. */
enum { NEGATABLE = -1 };

static int32_t role_in_negation(const fs_features *features, const uint8_t *token, fs_type type) {
    if (!features->scopes) return 0;
    if (type.word >= 0 && features->scopes[type.word]) return features->scopes[type.word];
    return fs_is_alnum(fs_read(token, token + type.length)) ? NEGATABLE : 0;
}

static bool find_words(const fs_features *features, token_span text, fs_feature_list *out) {
    int32_t *ids = make_room(out, text.length);
    if (!ids) return false;
    const fs_meaning *meanings = out->meanings;
    int32_t n_words = features->words.n_words;
    int32_t n_negated = 0;                      /* left in the scope that is open */
    for (int64_t i = 0; i < text.length; i++) { /* masks, since no branch here could be foreseen */
        fs_meaning own = meanings[text.types[i]];
        int32_t is_negated = (own.detail & -n_negated) >> 31;
        ids[i] = own.word + (n_words & is_negated & ~(own.word >> 31));
        n_negated = ((n_negated - 1) & is_negated) | (own.detail > 0 ? own.detail : 0);
    }
    for (int32_t i = 0; out->wants_places && i < text.length; i++) ids[i] = i;
    out->n_ids += text.length;
    return true;
}

/* Terms. */

static inline uint64_t pair_key(const uint64_t *hashes, const int32_t *second) {
    return fs_key((hashes[second[-1]] + 1) * 0x9E3779B97F4A7C15u + hashes[second[0]]);
}

static bool find_terms(fs_features *features, const uint64_t *hashes, token_span text,
                       fs_feature_list *out) {
    hash_set seen = empty_set(out, 2 * text.length);
    int32_t *ids = make_room(out, 2 * text.length);
    if (!seen.slots || !ids) return false;
    for (int64_t i = 0; i < text.length; i++) {
        if (i) fs_prefetch_key(&features->keys, pair_key(hashes, text.types + i));
        *ids = id_or_place(out, out->meanings[text.types[i]].word, i);
        ids += is_new(seen, hashes[text.types[i]]);
    }
    for (int64_t i = 1; i < text.length; i++) {
        uint64_t key = pair_key(hashes, text.types + i);
        *ids = id_or_place(out, keyed_id(features, key), i);
        ids += is_new(seen, key);
    }
    out->n_ids = ids - out->ids;
    return true;
}

/* Spellings. The detail of an unknown word is where its n-grams are among the parts. */

/* `recent` holds the last characters, newest first, and zeros before the word's start. */
static inline uint64_t *add_keys_ending_in(uint32_t code, uint32_t *recent, uint64_t *keys) {
    for (int i = LONGEST_NGRAM - 1; i > 0; i--) recent[i] = recent[i - 1];
    recent[0] = code;
    uint64_t hash = 0;
    for (int i = 0, length = 0; i < LONGEST_NGRAM && recent[i]; i++) {
        length += recent[i] >= FIRST_WIDE_CODE ? 2 : 1;
        if (length > LONGEST_NGRAM) break;
        hash = (hash ^ hash >> 32 ^ recent[i]) * 0x9E3779B97F4A7C15u;
        if (length >= SHORTEST_NGRAM) *keys++ = fs_key(hash);
    }
    return keys;
}

/* Returns where they are among the parts, or -1. */
static int32_t list_ngrams(fs_features *features, const uint8_t *p, size_t length,
                           fs_feature_list *out) {
    enum { KEYS_AT_ONCE = 64 };
    int64_t start = out->n_parts;
    size_t room = (size_t)start + 1 + (length + 1) * LONGEST_NGRAM;
    if (room > INT32_MAX) return -1;
    if (!(out->parts = fs_reserve(&out->part_memory, room * sizeof *out->parts))) return -1;
    int32_t *ids = out->parts + start + 1;
    uint32_t recent[LONGEST_NGRAM] = {WORD_EDGE};
    uint64_t keys[KEYS_AT_ONCE + 2 * LONGEST_NGRAM];
    const uint8_t *end = p + length;
    do {
        uint64_t *last = keys;
        while (p < end && last < keys + KEYS_AT_ONCE) {
            fs_char c = *p < 0x80 ? (fs_char){.code = *p, .next = p + 1} : fs_decode_utf8(p, end);
            last = add_keys_ending_in(c.code, recent, last);
            p = c.next;
        }
        if (p == end) last = add_keys_ending_in(WORD_EDGE, recent, last);
        for (uint64_t *key = keys; key < last; key++) fs_prefetch_key(&features->keys, *key);
        for (uint64_t *key = keys; key < last; key++) *ids++ = keyed_id(features, *key);
    } while (p < end);
    out->n_parts = ids - out->parts;
    out->parts[start] = (int32_t)(out->n_parts - start - 1);
    return (int32_t)start;
}

static bool find_spellings(const uint64_t *hashes, token_span text, fs_feature_list *out) {
    hash_set seen = empty_set(out, text.length);
    int32_t *ids = make_room(out, text.length);
    if (!seen.slots || !ids) return false;
    for (int64_t i = 0; i < text.length; i++) {
        fs_meaning own = out->meanings[text.types[i]];
        bool is_first = is_new(seen, hashes[text.types[i]]);
        if (own.word >= 0) {
            *ids = id_or_place(out, own.word, i);
            ids += is_first;
        } else if (is_first) {
            const int32_t *parts = out->parts + own.detail + 1;
            out->n_ids = ids - out->ids;
            if (!(ids = make_room(out, parts[-1] + text.length - i))) return false;
            for (int32_t j = 0; j < parts[-1]; j++) ids[j] = id_or_place(out, parts[j], i);
            ids += parts[-1];
        }
    }
    out->n_ids = ids - out->ids;
    return true;
}

/* fastText. Its model is a mean of rows, and a known word's row holds those of its character
 * n-grams too. So that they still count, the text gives an unknown id for each.
 *
 * A type's detail is its hash or, with character n-grams, where its `subwords` are among the parts.
 */
enum { LABEL = -2, END_OF_LINE = -3 }; /* in place of a word's id */

typedef struct {
    int32_t hash;
    int32_t n_summed; /* into its word's row */
    int32_t n_ids;
    int32_t ids[];
} subwords;

static const uint8_t end_of_line[sizeof FS_END_OF_LINE + FS_WORD_SLACK] = FS_END_OF_LINE;
enum { END_LENGTH = sizeof FS_END_OF_LINE - 1, PREFIX_LENGTH = sizeof FS_LABEL_PREFIX - 1 };

void fs_prepare_fasttext(fs_features *features) {
    fs_fasttext_rules *rules = &features->fasttext;
    rules->end_of_line = fs_find_word(&features->words, end_of_line, END_LENGTH);
    if (rules->n_buckets)
        rules->reciprocal = UINT64_MAX / (uint64_t)rules->n_buckets;
    else
        rules->word_ngrams = rules->maxn = 0;
}

/* -1 if it was pruned. */
static inline int32_t bucket_id(fs_features *features, int32_t bucket) {
    if (features->keys.n_keys) return keyed_id(features, (uint64_t)bucket);
    return features->words.n_words + bucket;
}

/* Lists them after the parts, and returns them, or NULL. */
static subwords *list_subwords(fs_features *features, const uint8_t *word, size_t length,
                               fs_feature_list *out) {
    size_t room = (size_t)out->n_parts + fs_most_subwords(&features->fasttext, length);
    if (room > INT32_MAX) return NULL;
    out->parts = fs_reserve(&out->part_memory, room * sizeof *out->parts + sizeof(subwords));
    if (!out->parts) return NULL;
    subwords *own = (subwords *)(out->parts + out->n_parts);
    int32_t *end = fs_list_subwords(&features->fasttext, word, length, own->ids);
    int32_t n_ids = 0;
    for (int32_t *bucket = own->ids; bucket < end; bucket++) {
        own->ids[n_ids] = bucket_id(features, *bucket);
        n_ids += own->ids[n_ids] >= 0;
    }
    *own = (subwords){fs_fasttext_hash(word, length), 0, n_ids};
    return own;
}

bool fs_sum_subwords(fs_features *features, float *rows, int width) {
    const fs_vocabulary *v = &features->words;
    int32_t n_words = features->fasttext.maxn ? v->n_words - features->fasttext.n_labels : 0;
    fs_feature_list list = {0};
    int32_t id = 0;
    for (; id < n_words; id++) {
        if (id == features->fasttext.end_of_line) continue;
        subwords *own =
            list_subwords(features, v->bytes + v->offsets[id], fs_word_length(v, id), &list);
        if (!own) break;
        for (int32_t i = 0; i < own->n_ids; i++)
            for (ptrdiff_t j = 0, wide = width; j < wide; j++)
                rows[id * wide + j] += rows[own->ids[i] * wide + j];
    }
    fs_free_feature_list(&list);
    return id == n_words;
}

static int32_t word_or_role(const fs_features *features, const uint8_t *token, fs_type type) {
    if (type.length == END_LENGTH && !memcmp(token, end_of_line, END_LENGTH)) return END_OF_LINE;
    if (type.word >= features->words.n_words - features->fasttext.n_labels) return LABEL;
    bool has_prefix =
        type.length >= PREFIX_LENGTH && !memcmp(token, FS_LABEL_PREFIX, PREFIX_LENGTH);
    return has_prefix && type.word < 0 ? LABEL : type.word;
}

static bool find_fasttext_meaning(fs_features *features, const uint8_t *token, fs_type type,
                                  fs_meaning *meaning, fs_feature_list *out) {
    meaning->word = word_or_role(features, token, type);
    if (!features->fasttext.maxn) {
        meaning->detail = fs_fasttext_hash(token, type.length);
        return true;
    }
    subwords *own = list_subwords(features, token, type.length, out);
    if (!own) return false;
    if (type.word >= 0) *own = (subwords){own->hash, own->n_ids, 0};
    meaning->detail = (int32_t)out->n_parts;
    out->n_parts = own->ids + own->n_ids - out->parts;
    return true;
}

typedef struct {
    int32_t hash, place;
} hashed_word;

static inline int32_t *add_word_ngrams(fs_features *features, const hashed_word *words, int64_t n,
                                       int32_t *ids, bool wants_places) {
    const fs_fasttext_rules rules = features->fasttext;
    for (int64_t first = 0; first < n - 1; first++) {
        uint64_t hash = fs_longer_ngram(0, words[first].hash);
        for (int64_t last = first + 1; last < first + rules.word_ngrams && last < n; last++) {
            hash = fs_longer_ngram(hash, words[last].hash);
            int32_t id = bucket_id(features, fs_bucket(&rules, hash));
            *ids = wants_places ? words[last].place : id;
            ids += id >= 0;
        }
    }
    return ids;
}

/* The end of the line has the place after the last token. */
static bool find_fasttext(fs_features *features, token_span text, fs_feature_list *out) {
    const fs_fasttext_rules rules = features->fasttext;
    hashed_word *words = fs_reserve(&out->seen_memory, (size_t)(text.length + 1) * sizeof *words);
    int64_t room = (text.length + 1) * (rules.word_ngrams + 1);
    int32_t *ids = make_room(out, room);
    if (!words || !ids) return false;
    int64_t n_words = 0;
    int64_t n_summed = 0;
    for (int64_t i = 0; i < text.length; i++) {
        fs_meaning own = out->meanings[text.types[i]];
        if (own.word == END_OF_LINE) break;
        if (own.word == LABEL) continue;
        *ids = id_or_place(out, own.word, i);
        ids += own.word >= 0;
        int32_t hash = own.detail;
        if (rules.maxn) {
            const subwords *parts = (const subwords *)(out->parts + own.detail);
            out->n_ids = ids - out->ids;
            if (!(ids = make_room(out, parts->n_ids + room))) return false;
            for (int32_t j = 0; j < parts->n_ids; j++) *ids++ = id_or_place(out, parts->ids[j], i);
            hash = parts->hash;
            n_summed += parts->n_summed;
        }
        words[n_words++] = (hashed_word){hash, (int32_t)i};
    }
    if (rules.end_of_line >= 0) *ids++ = id_or_place(out, rules.end_of_line, text.length);
    words[n_words++] =
        (hashed_word){fs_fasttext_hash(end_of_line, END_LENGTH), (int32_t)text.length};
    out->n_ids = add_word_ngrams(features, words, n_words, ids, out->wants_places) - out->ids;
    if (!(ids = make_room(out, n_summed))) return false;
    for (int64_t i = 0; i < n_summed; i++) ids[i] = id_or_place(out, -1, text.length);
    out->n_ids += n_summed;
    return true;
}

static bool find_meanings(fs_features *features, fs_tokens *run, fs_feature_list *out) {
    out->meanings = fs_reserve(&out->meaning_memory, (size_t)run->n_types * sizeof *out->meanings);
    if (!out->meanings) return false;
    if (run->first_new == 0) out->n_parts = 0;
    fs_look_up_words(run, &features->words);
    for (int32_t i = run->first_new; i < run->n_types; i++) {
        fs_type type = run->types[i];
        int32_t detail = 0;
        if (features->kind == FS_WORDS)
            detail = role_in_negation(features, fs_bytes_of(run, i), type);
        if (features->kind == FS_SPELLINGS && type.word < 0 &&
            (detail = list_ngrams(features, fs_bytes_of(run, i), type.length, out)) < 0)
            return false;
        out->meanings[i] = (fs_meaning){type.word, detail};
        if (features->kind == FS_FASTTEXT &&
            !find_fasttext_meaning(features, fs_bytes_of(run, i), type, out->meanings + i, out))
            return false;
    }
    return true;
}

static bool find_in_text(fs_features *features, const fs_tokens *run, token_span text,
                         fs_feature_list *out) {
    switch (features->kind) {
    case FS_WORDS: return find_words(features, text, out);
    case FS_TERMS: return find_terms(features, run->hashes, text, out);
    case FS_SPELLINGS: return find_spellings(run->hashes, text, out);
    case FS_FASTTEXT: return find_fasttext(features, text, out);
    }
    return false;
}

bool fs_find_features(fs_features *features, fs_tokens *run, int n_texts, fs_feature_list *out) {
    if (!find_meanings(features, run, out)) return false;
    out->n_ids = 0;
    for (int i = 0; i < n_texts; i++) {
        token_span own = {run->tokens + run->offsets[i], run->offsets[i + 1] - run->offsets[i]};
        if (!find_in_text(features, run, own, out)) return false;
        out->offsets[i + 1] = out->n_ids;
    }
    return true;
}
