#include "vocabulary.h"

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
