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

/* What a token counts for: its bytes, up to 255, or 0 if the rule ignores it. */
static inline int fs_evidence_size(const uint8_t *token, size_t length, fs_evidence_rule rule) {
    if (!rule.any_token_counts && !fs_is_content(token, length)) return 0;
    return length < UINT8_MAX ? (int)length : UINT8_MAX;
}

/* The share of that which counts as known, if its word is not. A word is as good as known if a
 * quarter of its character n-grams are, so that only another script counts against a text. */
static inline double fs_known_by_ngrams(int64_t n_known, int64_t n_ngrams) {
    return !n_known ? 0 : 4 * n_known < n_ngrams ? 4.0 * (double)n_known / (double)n_ngrams : 1;
}

/* The evidence is 1 as soon as this holds of a text's first tokens: any is known or, `by_share`,
 * the known bytes lead the others by 16. */
static inline bool fs_is_sure(double n_known, double n_bytes, fs_evidence_rule rule) {
    return rule.by_share ? 2 * n_known - n_bytes >= 16 : n_known > 0;
}

/* If it never does, the evidence rises from 0 to 1 as the known share goes from a quarter to a
 * half. */
static inline double fs_partial_evidence(double n_known, double n_bytes) {
    double evidence = n_known > 0 ? 4 * n_known / n_bytes - 1 : 0;
    return evidence < 0 ? 0 : evidence < 1 ? evidence : 1;
}

/* A text's words, and those of them that the features' vocabulary lacks. A word counts as a quarter
 * for each of its bytes, up to 1. */
typedef struct {
    double n_words;
    double n_unknown;
} fs_word_counts;

enum { FS_WHOLE_WORD = 4 };

/* From 0 to 1, for a text of a run whose features were found. It sets `counts` too. */
double fs_evidence(const fs_features *, const fs_tokens *, const fs_feature_list *, int text,
                   fs_evidence_rule, fs_word_counts *counts);

/* From 0 to 1: low for a text of few words, or of many unknown ones. */
static inline double fs_sureness(fs_word_counts counts, fs_evidence_rule rule) {
    double doubt = rule.brevity_cost + rule.unknown_cost * counts.n_unknown * counts.n_words;
    double square = counts.n_words * counts.n_words;
    return doubt > 0 ? square / (square + doubt) : 1;
}

#endif
