/* How much of a text a model knows. */
#ifndef FS_EVIDENCE_H
#define FS_EVIDENCE_H

#include "features.h"

/* Whether a token says something by itself: it is a word, a number, an emoji or an emoticon, and
 * not what passing a text on adds to it, which is punctuation, a mention, a link, "RT" or "via". */
bool fs_is_content(const uint8_t *token, size_t length);

/* From 0 to 1, for a text of the run whose features were just found. It is 1 once a token is known.
 * An unknown one counts for the share of its character n-grams that are. Only content counts,
 * unless `any_token_counts`. */
double fs_evidence(const fs_features *, const fs_tokens *, const fs_feature_list *, int text,
                   bool any_token_counts);

#endif
