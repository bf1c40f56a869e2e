#include "encoder.h"

/* A look-up is a chain of three loads that may each miss the cache. Taking a run of tokens down
 * the chain together lets their misses overlap. */
int fs_next_ids(const fs_vocabulary *v, fs_negation *negation, fs_tokenizer *text, uint8_t *tokens,
                int32_t *ids) {
    uint64_t hashes[FS_RUN];
    size_t lengths[FS_RUN];
    int n = 0;
    for (uint8_t *token = tokens; n < FS_RUN; token += lengths[n++]) {
        ptrdiff_t length = fs_next_token(text, token);
        if (length < 0) break;
        hashes[n] = fs_hash(token, lengths[n] = (size_t)length);
        __builtin_prefetch(v->slots + (hashes[n] & v->mask));
    }
    for (int i = 0; i < n; i++) {
        int32_t likely = fs_slot_id(v->slots[hashes[i] & v->mask]);
        __builtin_prefetch(v->bytes + v->offsets[likely + (likely < 0)]);
    }
    for (int i = 0; i < n; tokens += lengths[i++]) {
        int32_t id = fs_slot_id(*fs_find_slot(v, tokens, lengths[i], hashes[i]));
        ids[i] = fs_negate(negation, id, tokens, lengths[i]);
    }
    return n;
}

int64_t fs_encode(const fs_vocabulary *v, const uint8_t *scopes, fs_tokenizer text, uint8_t *tokens,
                  int32_t *ids) {
    fs_negation negation = {scopes, v->n_words, 0};
    int64_t total = 0;
    for (int n = FS_RUN; n == FS_RUN; total += n)
        n = fs_next_ids(v, &negation, &text, tokens, ids + total);
    return total;
}
