/* A libFuzzer target. The first byte chooses the rules, and the rest is the text. Every buffer has
 * just the size that the headers promise is enough. The cache of chunks must give the same tokens.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "text/tokens.h"

/* Cold and then warm. */
static void read_chunks(fs_tokenizer text, uint8_t *token, int n_lanes) {
    fs_tokens run = {.n_lanes = n_lanes};
    bool has_memory = fs_read_texts(&run, (fs_tokenizer[]){text, text}, 2);
    assert(has_memory);
    int64_t at = 0;
    for (int i = 0; i < 2; i++) {
        fs_tokenizer plain = text;
        for (ptrdiff_t n; (n = fs_next_token(&plain, token)) >= 0; at++) {
            assert(at < run.offsets[i + 1] && run.types.each[run.tokens[at]].length == n);
            assert(!memcmp(fs_bytes_of(&run.types, run.tokens[at]), token, (size_t)n));
        }
        assert(at == run.offsets[i + 1]);
    }
    fs_free_tokens(&run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    int rules = data[0] & (FS_TWEET | FS_LOWERCASE | FS_SPLIT_CONTRACTIONS | FS_TOKEN_LIST);
    rules |= rules & FS_TWEET ? 0 : data[0] & FS_NUL_IS_SPACE;
    rules |= (1 + (data[0] >> FS_VERSION_SHIFT) % FS_RULES_VERSION) << FS_VERSION_SHIFT;
    size_t length = size - 1;
    uint8_t *text = malloc(length + FS_TEXT_SLACK), *tokens = malloc(fs_token_capacity(length));
    memcpy(text, data + 1, length);
    memset(text + length, data[0] & 0x80 ? data[size - 1] : 0, FS_TEXT_SLACK);
    if (rules & FS_TOKEN_LIST && length) text[0] = FS_TOKEN_MARK;

    fs_tokenizer tokenizer = fs_tokenize(text, length, rules);
    const uint8_t *last_end = text;
    uint8_t *out = tokens;
    size_t n_tokens = 0;
    for (ptrdiff_t n; (n = fs_next_token(&tokenizer, out)) >= 0; out += n) {
        assert(++n_tokens <= length);
        assert(n > 0 || rules & FS_TOKEN_LIST);
        assert(fs_is_utf8(out, out + n));
        assert(last_end <= tokenizer.token_start && tokenizer.token_start <= tokenizer.token_end);
        assert((last_end = tokenizer.token_end) <= text + length);
    }
    read_chunks(fs_tokenize(text, length, rules), tokens, size % 2 * 8);
    free(text), free(tokens);
    return 0;
}
