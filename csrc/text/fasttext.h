/* How fastText hashes n-grams into buckets. Models that it trained depend on every detail. */
#ifndef FS_FASTTEXT_H
#define FS_FASTTEXT_H

#include "ngrams.h"

#define FS_END_OF_LINE "</s>"
#define FS_LABEL_PREFIX "__label__"

typedef struct {
    int word_ngrams;   /* the most words in one */
    int minn;          /* the fewest characters in one */
    int maxn;          /* and the most */
    int32_t n_buckets; /* without any, there are no n-grams */
    int32_t n_labels;  /* the vocabulary's last words are labels, which a text skips */

    /* These follow from the above and the vocabulary. */
    uint64_t reciprocal; /* UINT64_MAX / n_buckets */
    int32_t end_of_line; /* its word id, or -1 */
    int32_t end_hash;    /* and its hash */
} fs_fasttext_rules;

/* In place of a word's id. A text skips a label, and ends at the token FS_END_OF_LINE. */
enum { FS_LABEL = -2, FS_LAST_TOKEN = -3 };

/* A word's character n-grams. */
typedef struct {
    int32_t hash;     /* of the word */
    int32_t n_summed; /* into its row, if it is known */
    int32_t n_ids;    /* if it is not */
    int32_t ids[];
} fs_listed_subwords;

static inline int32_t fs_fasttext_hash(const uint8_t *word, size_t length) {
    uint32_t hash = FS_FNV_START;
    for (size_t i = 0; i < length; i++) hash = fs_fnv_step(hash, word[i]);
    return (int32_t)hash;
}

/* Of a word n-gram with one more word. The hash of no words is 0. */
static inline uint64_t fs_longer_ngram(uint64_t hash, int32_t word_hash) {
    return hash * 116049371 + (uint64_t)(int64_t)word_hash;
}

/* A multiplication gives the quotient, or one less, in a fraction of a division's time. */
static inline int32_t fs_bucket(const fs_fasttext_rules *rules, uint64_t hash) {
    uint64_t n = (uint64_t)rules->n_buckets;
#ifdef __SIZEOF_INT128__
    hash -= n * (uint64_t)(__extension__(unsigned __int128) hash * rules->reciprocal >> 64);
    return (int32_t)(hash < n ? hash : hash - n);
#else
    return (int32_t)(hash % n);
#endif
}

/* Room for `fs_list_subwords`. */
static inline size_t fs_most_subwords(const fs_fasttext_rules *rules, size_t length) {
    return fs_most_ngrams((fs_ngram_lengths){rules->minn, rules->maxn}, length);
}

/* Writes the buckets of a word's character n-grams, and returns their end. */
static inline int32_t *fs_list_subwords(const fs_fasttext_rules *rules, const uint8_t *word,
                                        size_t length, int32_t *buckets) {
    fs_ngram_lengths lengths = {rules->minn, rules->maxn};
    uint32_t *hashes = (uint32_t *)buckets;
    size_t n = fs_hash_ngrams(lengths, word, length, hashes);
    for (size_t i = 0; i < n; i++) buckets[i] = fs_bucket(rules, hashes[i]);
    return buckets + n;
}

#endif
