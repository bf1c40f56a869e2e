/* Cuts UTF-8 text into normalised tokens, one at a time, in time linear in its length.
 *
 * Saved models depend on every token that this yields. A change to any rule needs a new
 * FS_RULES_VERSION, with the old behaviour kept for the files that name the old one.
 *
 * No rule may look across ASCII white space: chunks.h relies on that.
 *
 * Version 2 reads more marks as apostrophes, parts a link from the word that it is glued to, and
 * drops the variation selectors of emoji. Version 3 makes each Chinese or Japanese character a
 * token, ends a link at another script, reads full-width and styled characters as plain ones, and
 * lowers İ to i. */
#ifndef FS_TOKENIZER_H
#define FS_TOKENIZER_H

#include "unicode.h"

enum { FS_RULES_VERSION = 3 };

/* Rules, as bits. Without FS_TWEET, text is split at ASCII white space and left unchanged. */
enum { FS_TWEET = 1, FS_LOWERCASE = 2, FS_SPLIT_CONTRACTIONS = 4 };

/* Without FS_TWEET: also split at NUL, as fastText does. */
enum { FS_NUL_IS_SPACE = 16 };

/* The bits from here up hold the version of the tweet rules. */
enum { FS_VERSION_SHIFT = 5 };

/* With this bit the text is already split: FS_TOKEN_MARK, a byte that UTF-8 never uses, stands
 * before each token. */
enum { FS_TOKEN_LIST = 8, FS_TOKEN_MARK = 0xFF };

/* This many bytes after the end of a text must be readable, so that loads can be wide. */
enum { FS_TEXT_SLACK = 64 };

typedef struct {
    const uint8_t *text;
    const uint8_t *end;
    const uint8_t *token_start; /* where the last token was in the text */
    const uint8_t *token_end;
    const uint8_t *clitic_end; /* of the split word that is half yielded */
    int rules;
} fs_tokenizer;

/* The size of a buffer that holds all the tokens of a text of this length, end to end. */
static inline size_t fs_token_capacity(size_t text_length) {
    return 3 * text_length + FS_TEXT_SLACK;
}

static inline fs_tokenizer fs_tokenize(const uint8_t *text, size_t length, int rules) {
    return (fs_tokenizer){text, text + length, text, text, text, rules};
}

/* Writes the next token to `out` and returns its length, or -1 at the end. Only a token list can
 * yield an empty token. */
ptrdiff_t fs_next_token(fs_tokenizer *tokenizer, uint8_t *out);

#endif
