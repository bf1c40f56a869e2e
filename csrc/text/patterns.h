/* The shapes that a token can have.
 *
 * Each matcher returns the end of its match at p, or NULL. One that fails has looked a bounded
 * way ahead, or over one run that the next token takes whole: that keeps tokenising linear. */
#ifndef FS_PATTERNS_H
#define FS_PATTERNS_H

#include "reader.h"

/* links.c */
enum { FS_FULL_WIDTH_AT = 0xFF20 };
const uint8_t *fs_skip_scheme(const uint8_t *p, const fs_text *text);
/* Asked of every letter of a word, so the first one settles it without a call. */
static inline bool fs_starts_scheme(const uint8_t *p, const fs_text *text) {
    return p < text->end && (*p | 0x20) == 'h' && fs_skip_scheme(p, text);
}
/* Where a link starts inside the word from p to `dot`, as in "good|pic.twitter.com", or NULL. */
const uint8_t *fs_find_glued_link(const uint8_t *p, const uint8_t *dot, const fs_text *text);
const uint8_t *fs_match_link(const uint8_t *p, const fs_text *text);
const uint8_t *fs_match_email(const uint8_t *p, const fs_text *text);
const uint8_t *fs_match_mention(const uint8_t *p, const fs_text *text);

/* words.c */
const uint8_t *fs_match_abbreviation(const uint8_t *p, const fs_text *text);
const uint8_t *fs_match_lone_character(const uint8_t *p, const fs_text *text);
const uint8_t *fs_match_hashtag(const uint8_t *p, const fs_text *text);
const uint8_t *fs_match_clitic(const uint8_t *p, const fs_text *text);
const uint8_t *fs_match_word(const uint8_t *p, const fs_text *text, bool after_space);
/* Where a treebank splits the word from p to the end ("do|n't"), or that end if it does not. */
const uint8_t *fs_find_clitic(const uint8_t *p, const fs_text *text);

/* symbols.c */
const uint8_t *fs_match_emoji(const uint8_t *p, const fs_text *text);
const uint8_t *fs_match_emoticon(const uint8_t *p, const fs_text *text, bool after_space);
/* Always matches. */
const uint8_t *fs_match_punctuation(const uint8_t *p, const fs_text *text);

#endif
