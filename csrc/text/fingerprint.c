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
    uint64_t hash = 0;
    bool has_plain_word = false;
    for (ptrdiff_t length; (length = fs_next_token(&text, token)) >= 0;) {
        if (fs_is_content(token, (size_t)length)) {
            hash = hash * 0x9E3779B97F4A7C15u + fs_hash(token, (size_t)length);
            if (++found.n_words == OPENING_WORDS) found.opening = hash;
            if (*token == '#' && has_plain_word) continue;
            has_plain_word |= *token != '#';
            found.whole = hash;
            found.is_cut = false;
        } else {
            found.is_cut |= is_ellipsis(token, token + length);
        }
    }
    if (!found.n_words) found.whole = fs_hash(text.text, (size_t)(text.end - text.text));
    return found;
}
