/* The shapes that a token can have.
 *
 * Each matcher returns the end of its match at p, or NULL. One that fails has looked a bounded
 * way ahead, or over one run that the next token takes whole: that keeps tokenising linear. */
#ifndef FS_PATTERNS_H
#define FS_PATTERNS_H

#include "reader.h"

/* links.c */
bool fs_starts_scheme(const uint8_t *p, const uint8_t *end);
const uint8_t *fs_match_link(const uint8_t *p, const uint8_t *end);
const uint8_t *fs_match_email(const uint8_t *p, const uint8_t *end);
const uint8_t *fs_match_mention(const uint8_t *p, const uint8_t *end);

/* words.c */
const uint8_t *fs_match_abbreviation(const uint8_t *p, const uint8_t *end);
const uint8_t *fs_match_hashtag(const uint8_t *p, const uint8_t *end);
const uint8_t *fs_match_clitic(const uint8_t *p, const uint8_t *end);
const uint8_t *fs_match_word(const uint8_t *p, const uint8_t *end, bool after_space);
/* Where a treebank splits the word from p to end ("do|n't"), or `end` if it does not. */
const uint8_t *fs_find_clitic(const uint8_t *p, const uint8_t *end);

/* symbols.c */
const uint8_t *fs_match_emoji(const uint8_t *p, const uint8_t *end);
const uint8_t *fs_match_emoticon(const uint8_t *p, const uint8_t *end, bool after_space);
/* Always matches. */
const uint8_t *fs_match_punctuation(const uint8_t *p, const uint8_t *end);

#endif
