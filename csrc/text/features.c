#include "char_ngrams.h"
#include "feature_kinds.h"
#include "reader.h"

enum { TOKENS_PREFETCHED = 4096, PAIRS_AHEAD = 48 };

void fs_free_meanings(fs_meanings *meanings) {
    free(meanings->meaning_memory.data);
    free(meanings->part_memory.data);
}

void fs_free_feature_list(fs_feature_list *list) {
    fs_free_meanings(&list->meanings);
    free(list->id_memory.data);
    free(list->seen_memory.data);
    *list = (fs_feature_list){0};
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

/* Words. */

static int32_t role_in_negation(const fs_features *features, const uint8_t *token, fs_type type) {
    if (!features->scopes) return 0;
    if (type.word >= 0 && features->scopes[type.word]) return features->scopes[type.word];
    return fs_is_alnum(fs_read(token, token + type.length)) ? FS_NEGATABLE : 0;
}

static bool find_words(const fs_features *features, token_span text, fs_feature_list *out) {
    int32_t *ids = make_room(out, text.length);
    if (!ids) return false;
    const fs_meaning *meanings = out->meanings.each;
    int32_t n_words = features->words.n_words;
    int32_t n_negated = 0;                      /* left in the scope that is open */
    for (int64_t i = 0; i < text.length; i++) { /* masks, since no branch here could be foreseen */
        fs_meaning meaning = meanings[text.types[i]];
        int32_t is_negated = (meaning.detail & -n_negated) >> 31;
        ids[i] = meaning.word + (n_words & is_negated & ~(meaning.word >> 31));
        n_negated = ((n_negated - 1) & is_negated) | (meaning.detail > 0 ? meaning.detail : 0);
    }
    for (int32_t i = 0; out->wants_places && i < text.length; i++) ids[i] = i;
    out->n_ids += text.length;
    return true;
}

/* Terms. */

static inline uint64_t pair_key(const uint64_t *hashes, const int32_t *second) {
    return fs_pair_key(hashes[second[-1]], hashes[second[0]]);
}

static bool find_terms(fs_features *features, const fs_tokens *run, token_span text,
                       fs_feature_list *out) {
    const int64_t *ends = run->surface_offsets + text.number;
    int64_t n_surface = features->reads_surface ? ends[1] - ends[0] : 0;
    hash_set seen = empty_set(out, 2 * text.length + n_surface);
    int32_t *ids = make_room(out, 2 * text.length + n_surface);
    if (!seen.slots || !ids) return false;
    const uint64_t *hashes = run->types.hashes;
    for (int64_t i = 0; i < text.length; i++) {
        *ids = id_or_place(out, out->meanings.each[text.types[i]].word, i);
        ids += is_new(seen, hashes[text.types[i]]);
    }
    for (int64_t i = 1; i < text.length; i++) {
        if (i + PAIRS_AHEAD < text.n_left_in_run)
            fs_prefetch_key(&features->keys, pair_key(hashes, text.types + i + PAIRS_AHEAD));
        uint64_t key = pair_key(hashes, text.types + i);
        *ids = id_or_place(out, fs_keyed_id(features, key), ~i);
        ids += is_new(seen, key);
    }
    uint64_t n_shouted = 0;
    for (int64_t i = 0; i < n_surface; i++) {
        fs_surface_feature found = run->surface[ends[0] + i];
        bool is_host = run->types.each[found.type].length > 1;
        n_shouted += !is_host;
        uint64_t key = is_host ? fs_key(hashes[found.type]) : fs_shouting_key(n_shouted);
        *ids = id_or_place(out, fs_keyed_id(features, key), found.place);
        ids += is_new(seen, key);
    }
    out->n_ids = ids - out->ids;
    return true;
}

/* Character n-grams. */

/* Returns where they are among the parts, or -1. */
static int32_t list_ngrams(fs_features *features, const uint8_t *token, size_t length,
                           fs_meanings *out) {
    int64_t start = out->n_parts;
    size_t room = (size_t)start + 1 + (length + 1) * FS_LONGEST_NGRAM;
    if (room > INT32_MAX) return -1;
    if (!(out->parts = fs_reserve(&out->part_memory, room * sizeof *out->parts))) return -1;
    int32_t *ids = out->parts + start + 1;
    fs_ngram_reader word = fs_read_ngrams(token, length);
    do {
        uint64_t keys[FS_NGRAMS_AT_ONCE], *end = fs_next_ngram_keys(&word, keys);
        for (uint64_t *key = keys; key < end; key++) fs_prefetch_key(&features->keys, *key);
        for (uint64_t *key = keys; key < end; key++) *ids++ = fs_keyed_id(features, *key);
    } while (word.next < word.end);
    out->n_parts = ids - out->parts;
    out->parts[start] = (int32_t)(out->n_parts - start - 1);
    return (int32_t)start;
}

static bool list_new_ngrams(fs_features *features, const fs_types *types, fs_meanings *out) {
    for (int32_t i = types->first_new; i < types->n_types; i++) {
        if (out->each[i].word >= 0) continue;
        out->each[i].detail =
            list_ngrams(features, fs_bytes_of(types, i), types->each[i].length, out);
        if (out->each[i].detail < 0) return false;
    }
    return true;
}

static bool find_char_ngrams(const uint64_t *hashes, token_span text, fs_feature_list *out) {
    hash_set seen = empty_set(out, text.length);
    int32_t *ids = make_room(out, text.length);
    if (!seen.slots || !ids) return false;
    for (int64_t i = 0; i < text.length; i++) {
        fs_meaning meaning = out->meanings.each[text.types[i]];
        bool is_first = is_new(seen, hashes[text.types[i]]);
        if (meaning.word >= 0) {
            *ids = id_or_place(out, meaning.word, i);
            ids += is_first;
        } else if (is_first) {
            const int32_t *parts = out->meanings.parts + meaning.detail + 1;
            out->n_ids = ids - out->ids;
            if (!(ids = make_room(out, parts[-1] + text.length - i))) return false;
            for (int32_t j = 0; j < parts[-1]; j++) ids[j] = id_or_place(out, parts[j], i);
            ids += parts[-1];
        }
    }
    out->n_ids = ids - out->ids;
    return true;
}

bool fs_find_meanings(fs_features *features, fs_types *types, fs_meanings *out) {
    out->each = fs_reserve(&out->meaning_memory, (size_t)types->n_types * sizeof *out->each);
    if (!out->each) return false;
    if (types->first_new == 0) out->n_parts = 0;
    fs_look_up_words(types, &features->words);
    for (int32_t i = types->first_new; i < types->n_types; i++) {
        fs_type type = types->each[i];
        const uint8_t *token = fs_bytes_of(types, i);
        int32_t detail = 0;
        if (features->kind == FS_WORDS) detail = role_in_negation(features, token, type);
        out->each[i] = (fs_meaning){type.word, detail};
        if (features->kind == FS_FASTTEXT &&
            !fs_find_fasttext_meaning(features, token, type, out->each + i, out))
            return false;
    }
    return true;
}

static bool find_in_text(fs_features *features, const fs_tokens *run, token_span text,
                         fs_feature_list *out) {
    switch (features->kind) {
    case FS_WORDS: return find_words(features, text, out);
    case FS_TERMS: return find_terms(features, run, text, out);
    case FS_CHAR_NGRAMS: return find_char_ngrams(run->types.hashes, text, out);
    case FS_FASTTEXT: return fs_find_fasttext(features, text, out);
    }
    return false;
}

bool fs_find_features(fs_features *features, fs_tokens *run, int n_texts, fs_feature_list *out) {
    const fs_meanings *meanings = &out->meanings;
    if (!fs_find_meanings(features, &run->types, &out->meanings)) return false;
    if (features->kind == FS_CHAR_NGRAMS && !list_new_ngrams(features, &run->types, &out->meanings))
        return false;
    int64_t n_soon =
        run->offsets[n_texts] < TOKENS_PREFETCHED ? run->offsets[n_texts] : TOKENS_PREFETCHED;
    for (int64_t i = 0; i < n_soon; i++) {
        __builtin_prefetch(meanings->each + run->tokens[i]);
        if (features->kind == FS_TERMS) __builtin_prefetch(run->types.hashes + run->tokens[i]);
    }
    for (int64_t i = 0; meanings->n_parts && i < n_soon; i++) {
        const int32_t *parts = meanings->parts + meanings->each[run->tokens[i]].detail;
        __builtin_prefetch(parts);
        __builtin_prefetch(parts + 16);
    }
    out->n_ids = 0;
    for (int i = 0; i < n_texts; i++) {
        int64_t start = run->offsets[i];
        token_span text = {run->tokens + start, run->offsets[i + 1] - start,
                           run->offsets[n_texts] - start, i};
        if (!find_in_text(features, run, text, out)) return false;
        out->offsets[i + 1] = out->n_ids;
    }
    return true;
}
