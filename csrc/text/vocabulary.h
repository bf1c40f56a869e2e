/* Words, and a hash table over them, in flat arrays. */
#ifndef FS_VOCABULARY_H
#define FS_VOCABULARY_H

#include <string.h>

#include "tokenizer.h"

/* This many bytes after a word, stored or looked up, must be readable. */
enum { FS_WORD_SLACK = 8 };

typedef struct {
    uint8_t *bytes;
    int64_t *offsets; /* [n_words + 1] */
    uint64_t *slots;  /* 0, or the high half of a word's hash above its id + 1; some slot is 0 */
    uint64_t mask;    /* the number of slots, a power of two, less one */
    int32_t n_words;
} fs_vocabulary;

/* Up to eight of the `left` bytes at p, padded with zeros. */
static inline uint64_t fs_load_bytes(const uint8_t *p, size_t left) {
    uint64_t bytes;
    memcpy(&bytes, p, sizeof bytes);
    return left >= 8 ? bytes : bytes & ((UINT64_C(1) << 8 * left) - 1);
}

static inline bool fs_same_bytes(const uint8_t *a, const uint8_t *b, size_t length) {
    for (size_t at = 0; at < length; at += 8)
        if (fs_load_bytes(a + at, length - at) != fs_load_bytes(b + at, length - at)) return false;
    return true;
}

/* The keys in saved tables depend on it. */
static inline uint64_t fs_hash(const uint8_t *word, size_t length) {
    uint64_t hash = length * 0xD6E8FEB86659FD93u;
    for (size_t at = 0; at < length; at += 8) {
        hash = (hash ^ fs_load_bytes(word + at, length - at)) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 32;
    }
    hash *= 0xBF58476D1CE4E5B9u;
    return hash ^ hash >> 32;
}

static inline int32_t fs_slot_id(uint64_t slot) { return (int32_t)((int64_t)(uint32_t)slot - 1); }
static inline uint64_t fs_make_slot(uint64_t hash, int32_t id) {
    return hash >> 32 << 32 | ((uint64_t)id + 1);
}

static inline size_t fs_word_length(const fs_vocabulary *v, int32_t id) {
    return (size_t)(v->offsets[id + 1] - v->offsets[id]);
}

/* The slot that holds a word, or the empty one where it belongs. */
static inline uint64_t *fs_find_slot(const fs_vocabulary *v, const uint8_t *word, size_t length,
                                     uint64_t hash) {
    for (uint64_t place = hash;; place++) {
        uint64_t *slot = v->slots + (place & v->mask);
        if (!*slot) return slot;
        int32_t id = fs_slot_id(*slot);
        if ((*slot ^ hash) >> 32 || fs_word_length(v, id) != length) continue;
        if (fs_same_bytes(v->bytes + v->offsets[id], word, length)) return slot;
    }
}

/* A word's id, or -1. */
static inline int32_t fs_find_word(const fs_vocabulary *v, const uint8_t *word, size_t length) {
    return fs_slot_id(*fs_find_slot(v, word, length, fs_hash(word, length)));
}

/* Fills zeroed slots. Returns the id of the first word that repeats an earlier one, or -1. */
int32_t fs_index_words(const fs_vocabulary *);

#endif
