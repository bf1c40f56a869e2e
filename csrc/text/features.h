/* Turns a text's tokens into feature ids, for training and for prediction alike.
 *
 * Every kind has one space of ids: -1 is unknown, the vocabulary's words come next, and then the
 * kind's own range. Saved classifiers depend on these rules: a change needs a new format version.
 */
#ifndef FS_FEATURES_H
#define FS_FEATURES_H

#include "keys.h"
#include "tokens.h"

typedef enum {
    FS_WORDS,     /* an id for each token; its own range is the words again, as negated */
    FS_TERMS,     /* the distinct words; its own range is the distinct pairs of neighbours */
    FS_SPELLINGS, /* the distinct words; an unknown one gives its character n-grams instead */
} fs_feature_kind;

typedef struct {
    fs_feature_kind kind;
    fs_vocabulary words;
    const uint8_t *scopes; /* [n_words]: the tokens that each word negates; NULL if none does */
    fs_keys keys;          /* of the pairs or the n-grams */
} fs_features;

typedef struct {
    int32_t id;
    int32_t place; /* of the token that gave it; of a pair's second token */
} fs_feature;

/* One thread's. It starts out zeroed, and serves text after text. */
typedef struct {
    fs_feature *features;
    int64_t n_features;
    fs_buffer feature_memory, seen_memory;
} fs_feature_list;

void fs_free_feature_list(fs_feature_list *);

/* Returns false when memory runs out. It changes `features` only if their keys have room left. */
bool fs_find_features(fs_features *features, fs_tokens *text, fs_feature_list *out);

#endif
