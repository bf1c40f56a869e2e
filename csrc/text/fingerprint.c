#include "fingerprint.h"

#include "evidence.h"

enum { OPENING_WORDS = 10 };

static bool is_ellipsis(const uint8_t *token, const uint8_t *end) {
    return end - token >= 3 && (!memcmp(end - 3, "...", 3) || !memcmp(end - 3, "…", 3));
}

fs_fingerprint fs_take_fingerprint(fs_tokenizer text, uint8_t *token) {
    /* The marks between the tokens of a list are not UTF-8, and so read as spaces. */
    text.rules = FS_TWEET | FS_LOWERCASE | FS_RULES_VERSION << FS_VERSION_SHIFT;
    fs_fingerprint found = {0};
    bool is_retweet = false;
    for (ptrdiff_t length; (length = fs_next_token(&text, token)) >= 0;) {
        if (fs_is_content(token, (size_t)length)) {
            found.whole = found.whole * 0x9E3779B97F4A7C15u + fs_hash(token, (size_t)length);
            if (++found.n_words == OPENING_WORDS) found.opening = found.whole;
            found.is_cut = false;
        } else {
            is_retweet |= length == 2 && !memcmp(token, "rt", 2);
            found.is_cut |= is_retweet && is_ellipsis(token, token + length);
        }
    }
    if (!found.n_words) found.whole = fs_hash(text.text, (size_t)(text.end - text.text));
    return found;
}
