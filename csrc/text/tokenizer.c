#include "tokenizer.h"

#include <string.h>

#include "bytes.h"
#include "normalize.h"
#include "patterns.h"
#include "plain_tokens.h"

typedef enum { PLAIN, WORD, EMOTICON, MENTION, LINK } shape;

typedef struct {
    const uint8_t *end;
    shape shape;
} match;

/* The first pattern that fits the text at p wins. */
static match match_token(const uint8_t *p, const fs_text *text, bool after_space) {
    const uint8_t *found;
    if (fs_is_ascii_alnum(*p)) {
        if ((found = fs_match_email(p, text))) return (match){found, PLAIN};
        if ((found = fs_match_link(p, text))) return (match){found, LINK};
        if ((found = fs_match_abbreviation(p, text))) return (match){found, PLAIN};
    } else {
        if ((found = fs_match_lone_character(p, text))) return (match){found, PLAIN};
        if ((found = fs_match_mention(p, text))) return (match){found, MENTION};
        if ((found = fs_match_hashtag(p, text))) return (match){found, PLAIN};
        if ((found = fs_skip_prefix(p, text, "<user>"))) return (match){found, MENTION};
        if ((found = fs_skip_prefix(p, text, "<url>"))) return (match){found, LINK};
        if ((found = fs_match_clitic(p, text))) return (match){found, PLAIN};
    }
    if ((found = fs_match_emoji(p, text))) return (match){found, PLAIN};
    if ((found = fs_match_emoticon(p, text, after_space))) return (match){found, EMOTICON};
    if ((found = fs_match_word(p, text, after_space))) return (match){found, WORD};
    return (match){fs_match_punctuation(p, text), PLAIN};
}

/* As `match_token`, less the start of a link that is glued to the token. */
static match match_up_to_link(const uint8_t *p, fs_text text, bool after_space) {
    match token = match_token(p, &text, after_space);
    if (token.end == text.end || *token.end != '.' || token.shape == LINK) return token;
    text.end = fs_find_glued_link(p, token.end, &text);
    return text.end ? match_token(p, &text, after_space) : token;
}

static ptrdiff_t spell(const uint8_t *p, match token, const fs_text *text, int rules,
                       uint8_t *out) {
    if (token.shape == MENTION) return memcpy(out, "<user>", 6), 6;
    if (token.shape == LINK) return memcpy(out, "<url>", 5), 5;
    return fs_normalize(p, token.end, text, rules & FS_LOWERCASE, token.shape != EMOTICON, out) -
           out;
}

/* Of the token at p, which is no space. */
static FS_OUT_OF_LINE ptrdiff_t next_by_patterns(fs_tokenizer *t, const uint8_t *p, uint8_t *out) {
    const fs_text text = {t->text, t->end, t->rules >> FS_VERSION_SHIFT};
    match token = {t->clitic_end, PLAIN};
    if (p >= t->clitic_end) {
        token = match_up_to_link(p, text, p == t->text || p != t->token_end);
        if (token.shape == WORD && t->rules & FS_SPLIT_CONTRACTIONS) {
            t->clitic_end = token.end;
            token.end = fs_find_clitic(p, &(fs_text){t->text, token.end, text.version});
        }
    }
    t->token_start = p, t->token_end = token.end;
    return spell(p, token, &text, t->rules, out);
}

/* `end` is that of `t`. Loaded here with its neighbour, it would wait for the caller's stores. */
static FS_OUT_OF_LINE ptrdiff_t next_in_tweet(fs_tokenizer *t, const uint8_t *end, uint8_t *out) {
    const fs_text text = {t->text, end, t->rules >> FS_VERSION_SHIFT};
    const uint8_t *p = t->token_end;
    if (p < t->clitic_end) return next_by_patterns(t, p, out);
    for (p += *p == ' '; p < text.end;) {
        ptrdiff_t length;
        if ((length = simple_mention(p, text.end)) || (length = simple_link(p, text.end))) {
            t->token_start = p, t->token_end = p + length;
            return spell(p, (match){t->token_end, *p == '@' ? MENTION : LINK}, NULL, 0, out);
        }
        spelled plain = take_plain_token(p, &text, t->rules, out);
        if (plain.end) {
            t->token_start = p, t->token_end = plain.end;
            if (plain.is_in_doubt) return spell(p, (match){plain.end, PLAIN}, &text, t->rules, out);
            return plain.out - out;
        }
        fs_char c = fs_read_in(p, &text);
        if (c.kind > FS_JOINER) return next_by_patterns(t, p, out);
        p = c.next;
    }
    return -1;
}

static inline bool is_space(uint8_t byte, int rules) {
    return fs_is_ascii_space(byte) || (!byte && rules & FS_NUL_IS_SPACE);
}

static FS_OUT_OF_LINE ptrdiff_t next_between_spaces(fs_tokenizer *t, uint8_t *out) {
    const uint8_t *p = t->token_end, *end = t->end;
    while (p < end && is_space(*p, t->rules)) p++;
    if (p == end) return -1;
    t->token_start = p;

    bytes16 text = load16(p);
    ptrdiff_t length = first_set((bytes16)((bytes16)(text - '!') >= 0x80 - '!'));
    if (length > end - p) length = end - p;
    memcpy(out, &text, sizeof text);
    const uint8_t *rest = p + length;
    for (p = rest; p < end && !is_space(*p, t->rules);) p++;
    t->token_end = p;
    return p == rest ? length : fs_copy_as_utf8(rest, p, out + length) - out;
}

static FS_OUT_OF_LINE ptrdiff_t next_in_list(fs_tokenizer *t, uint8_t *out) {
    const uint8_t *p = t->token_end + 1, *end = memchr(p, FS_TOKEN_MARK, (size_t)(t->end - p));
    if (!end) end = t->end;
    t->token_start = p, t->token_end = end;
    if (!(t->rules & FS_TWEET) || p == end) return fs_copy_as_utf8(p, end, out) - out;
    const fs_text text = {p, end, t->rules >> FS_VERSION_SHIFT};
    spelled plain = take_plain_token(p, &text, t->rules, out);
    if (plain.end == end && !plain.is_in_doubt) return plain.out - out;
    match token =
        fs_read_in(p, &text).kind > FS_JOINER ? match_token(p, &text, true) : (match){p, PLAIN};
    return spell(p, token.end == end ? token : (match){end, PLAIN}, &text, t->rules, out);
}

ptrdiff_t fs_next_token(fs_tokenizer *tokenizer, uint8_t *out) {
    if (tokenizer->token_end == tokenizer->end) return -1;
    if (tokenizer->rules & FS_TOKEN_LIST) return next_in_list(tokenizer, out);
    if (tokenizer->rules & FS_TWEET) return next_in_tweet(tokenizer, tokenizer->end, out);
    return next_between_spaces(tokenizer, out);
}
