/* Turns tokens into feature ids, for training and for prediction alike.
 *
 * Every kind has one space of ids: -1 is unknown, the vocabulary's words come next, and then the
 * ids that the kind adds. Saved classifiers depend on these rules: a change needs a new format
 * version.
 *
 * A kind has two steps: what a type means wherever it stands, and what a text's tokens then give.
 * Prediction shares the first, and makes no list of ids: see inference/pass.h.
 */
#ifndef FS_FEATURES_H
#define FS_FEATURES_H

#include "fasttext.h"
#include "keys.h"
#include "tokens.h"

typedef enum {
    FS_WORDS,       /* an id for each token; then the words again, as negated */
    FS_TERMS,       /* the distinct words; then the distinct pairs of neighbours */
    FS_CHAR_NGRAMS, /* the distinct words; an unknown one gives its character n-grams instead */
    FS_FASTTEXT,    /* the known words and the end of the line; then buckets of n-grams */
} fs_feature_kind;

typedef struct {
    fs_feature_kind kind;
    fs_vocabulary words;
    const uint8_t *scopes; /* [n_words]: the tokens that each word negates; NULL if none does */
    fs_keys keys;          /* of the pairs or the n-grams; of the buckets, if they are pruned */
    bool reads_surface;    /* FS_TERMS then has keys for surface features too */
    fs_fasttext_rules fasttext;
} fs_features;

/* The detail depends on the kind.
 *
 * FS_WORDS: how many tokens a negator negates; 0 for a token that ends a scope early, as one does
 * that starts with neither a letter nor a digit; or else FS_NEGATABLE.
 * FS_CHAR_NGRAMS: in an `fs_feature_list`, for an unknown word, where the parts have the number of
 * its n-grams, and their ids. FS_FASTTEXT: where the parts have its `fs_listed_subwords`. */
typedef struct {
    int32_t word; /* or -1 */
    int32_t detail;
} fs_meaning;

enum { FS_NEGATABLE = -1 };

static inline uint64_t fs_pair_key(uint64_t first_hash, uint64_t second_hash) {
    return fs_key((first_hash + 1) * 0x9E3779B97F4A7C15u + second_hash);
}

/* So that an acronym is told from a whole text in capitals, 1, 2, 4, ... such words are a term. */
static inline uint64_t fs_shouting_key(uint64_t n_shouted) {
    return fs_key((uint64_t)__builtin_clzll(n_shouted));
}

/* Or -1. */
static inline int32_t fs_keyed_id(fs_features *features, uint64_t key) {
    int32_t id = fs_key_id(&features->keys, key);
    return id + (features->words.n_words & ~(id >> 31));
}

/* Of one of fastText's buckets, or -1 if it was pruned. */
static inline int32_t fs_bucket_id(fs_features *features, int32_t bucket) {
    if (features->keys.n_keys) return fs_keyed_id(features, (uint64_t)bucket);
    return features->words.n_words + bucket;
}

/* What each of some types means to one `fs_features`. It starts out zeroed. */
typedef struct {
    fs_meaning *each;
    int32_t *parts; /* lists that meanings point into */
    int64_t n_parts;
    fs_buffer meaning_memory;
    fs_buffer part_memory;
} fs_meanings;

void fs_free_meanings(fs_meanings *);

/* Of the new types. Returns false when memory runs out, as `fs_find_features` does. Both change
 * `features` only if their keys have room left. */
bool fs_find_meanings(fs_features *features, fs_types *, fs_meanings *out);

/* The features of a run of texts. It belongs to one `fs_features` and one `fs_tokens`, must see
 * every run of those, and starts out zeroed. */
typedef struct {
    int32_t *ids;
    int64_t n_ids;
    int64_t offsets[FS_MAX_RUN + 1]; /* of each text's ids */
    /* Instead of each id, the place of its token; for a pair, the complement of its second's. */
    bool wants_places;
    fs_meanings meanings;
    fs_buffer id_memory;
    fs_buffer seen_memory;
} fs_feature_list;

void fs_free_feature_list(fs_feature_list *);

bool fs_find_features(fs_features *features, fs_tokens *run, int n_texts, fs_feature_list *out);

/* Makes features of the kind FS_FASTTEXT ready, once their words and their rules are set. */
void fs_prepare_fasttext(fs_features *);

/* Adds to each word's row those of its character n-grams, as FS_FASTTEXT expects of its table.
 * `rows` is [ids][width]. Returns false when memory runs out. */
bool fs_sum_subwords(fs_features *, float *rows, int width);

#endif
