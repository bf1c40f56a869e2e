/* Gives the words after "not" and its kin ids of their own, so that they can mean something else.
 *
 * Saved classifiers depend on this rule. A change to it needs a new format version. */
#ifndef FS_NEGATION_H
#define FS_NEGATION_H

#include "reader.h"

typedef struct {
    const uint8_t *scopes; /* [n_words]: the tokens that each word negates; NULL if none does */
    int32_t n_words;
    int n_left; /* of the scope that is open; 0 at the start of a text */
} fs_negation;

/* Takes each token of a text in turn, with its id or -1. A negated word's id is raised by n_words.
 * A token that starts with neither a letter nor a digit ends the scope early. */
static inline int32_t fs_negate(fs_negation *negation, int32_t id, const uint8_t *token,
                                size_t length) {
    if (!negation->scopes) return id;
    if (id >= 0 && negation->scopes[id]) {
        negation->n_left = negation->scopes[id];
    } else if (negation->n_left && fs_is_alnum(fs_read(token, token + length))) {
        negation->n_left--;
        if (id >= 0) return id + negation->n_words;
    } else {
        negation->n_left = 0;
    }
    return id;
}

#endif
