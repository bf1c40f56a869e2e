#include "vocabulary.h"

#include "negation.h"

int32_t fs_index_words(const fs_vocabulary *v) {
    for (int32_t id = 0; id < v->n_words; id++) {
        const uint8_t *word = v->bytes + v->offsets[id];
        uint64_t hash = fs_hash(word, fs_word_length(v, id));
        uint64_t *slot = fs_find_slot(v, word, fs_word_length(v, id), hash);
        if (*slot) return id;
        *slot = fs_make_slot(hash, id);
    }
    return -1;
}

int64_t fs_encode(const fs_vocabulary *v, const uint8_t *scopes, fs_tokenizer text, uint8_t *token,
                  int32_t *ids) {
    fs_negation negation = {scopes, v->n_words, 0};
    int64_t n = 0;
    for (ptrdiff_t length; (length = fs_next_token(&text, token)) >= 0;)
        ids[n++] =
            fs_negate(&negation, fs_find_word(v, token, (size_t)length), token, (size_t)length);
    return n;
}
