/* Turns tokens into feature ids, for training and for prediction alike.
 *
 * Every kind has one space of ids: -1 is unknown, the vocabulary's words come next, and then the
 * ids that the kind adds. Saved classifiers depend on these rules: a change needs a new format
 * version.
 *
 * A kind has two steps: what a type means wherever it stands, and what a text's tokens then give.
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

typedef struct {
    int32_t word;   /* or -1 */
    int32_t detail; /* its meaning depends on the kind */
} fs_meaning;

/* The features of a run of texts. It belongs to one `fs_features` and one `fs_tokens`, must see
 * every run of those, and starts out zeroed. */
typedef struct {
    int32_t *ids;
    int64_t n_ids;
    int64_t offsets[FS_MAX_RUN + 1]; /* of each text's ids */
    /* Instead of each id, the place of its token; for a pair, the complement of its second's. */
    bool wants_places;
    bool wants_counts; /* in place of unknown ids that only count towards a mean, how many */
    int64_t n_left_out[FS_MAX_RUN];

    fs_meaning *meanings; /* of each type */
    int32_t *parts;       /* lists that meanings point into: a length, and then as many ids */
    int64_t n_parts;
    fs_buffer id_memory;
    fs_buffer meaning_memory;
    fs_buffer part_memory;
    fs_buffer seen_memory;
} fs_feature_list;

void fs_free_feature_list(fs_feature_list *);

/* Returns false when memory runs out. It changes `features` only if their keys have room left. */
bool fs_find_features(fs_features *features, fs_tokens *run, int n_texts, fs_feature_list *out);

/* Makes features of the kind FS_FASTTEXT ready, once their words and their rules are set. */
void fs_prepare_fasttext(fs_features *);

/* Adds to each word's row those of its character n-grams, as FS_FASTTEXT expects of its table.
 * `rows` is [ids][width]. Returns false when memory runs out. */
bool fs_sum_subwords(fs_features *, float *rows, int width);

#endif
