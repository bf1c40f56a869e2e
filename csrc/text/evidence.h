/* How much of a text a model knows. */
#ifndef FS_EVIDENCE_H
#define FS_EVIDENCE_H

#include "features.h"

/* Whether a token says something by itself: it is a word, a number, an emoji or an emoticon, and
 * not what passing a text on adds to it, which is punctuation, a mention, a link, "RT" or "via". */
bool fs_is_content(const uint8_t *token, size_t length);

typedef struct {
    bool any_token_counts; /* if not, only content does */
    bool by_share;
    double brevity_cost; /* this and the next are for fs_sureness */
    double unknown_cost;
} fs_evidence_rule;

/* Sets what each new type of a run counts for: its bytes, up to 255, or 0 if the rule ignores it.
 * It must see every run. Returns false when memory runs out. */
bool fs_size_evidence(fs_tokens *, fs_evidence_rule);

/* From 0 to 1, for a text of the run that was just sized, and whose features were found.
 *
 * Without `by_share`, it is 1 if any token is known. With it, it rises from 0 to 1 as the known
 * share of the tokens' bytes goes from a quarter to a half, and is 1 as soon as the known bytes
 * lead the others by 16. A word is as good as known if a quarter of its character n-grams are, so
 * that only another script counts against a text. */
double fs_evidence(const fs_features *, const fs_tokens *, const fs_feature_list *, int text,
                   fs_evidence_rule);

/* A text's words, and those of them that the features' vocabulary lacks. A word counts as a quarter
 * for each of its bytes, up to 1. The text is as for fs_evidence. */
typedef struct {
    double n_words;
    double n_unknown;
} fs_word_counts;

fs_word_counts fs_count_words(const fs_tokens *, const fs_feature_list *, int text);

/* From 0 to 1: low for a text of few words, or of many unknown ones. */
static inline double fs_sureness(fs_word_counts counts, fs_evidence_rule rule) {
    double doubt = rule.brevity_cost + rule.unknown_cost * counts.n_unknown * counts.n_words;
    double square = counts.n_words * counts.n_words;
    return doubt > 0 ? square / (square + doubt) : 1;
}

#endif
