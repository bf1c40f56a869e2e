/* The character n-grams of "<word>", and their hashes. Both are fastText's, in every detail. */
#ifndef FS_NGRAMS_H
#define FS_NGRAMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FS_MAX_NGRAM = 100 }; /* characters */

typedef struct {
    int shortest;
    int longest;
} fs_ngram_lengths;

#define FS_FNV_START UINT32_C(2166136261)

/* FNV-1a, but for the sign of its bytes. */
static inline uint32_t fs_fnv_step(uint32_t hash, uint8_t byte) {
    return (hash ^ (uint32_t)(int8_t)byte) * 16777619;
}

/* Byte `i` of the word between its angle brackets. */
static inline uint8_t fs_bracketed(const uint8_t *word, size_t length, size_t i) {
    return i == 0 ? '<' : i > length ? '>' : word[i - 1];
}

/* Writes the hashes of those that begin at byte `start` of "<word>", and returns their number. */
static inline size_t fs_hash_ngrams_at(fs_ngram_lengths lengths, const uint8_t *word, size_t length,
                                       size_t start, uint32_t *hashes) {
    if ((fs_bracketed(word, length, start) & 0xC0) == 0x80) return 0;
    uint32_t hash = FS_FNV_START;
    size_t end = start;
    size_t n_hashes = 0;
    for (int n = 1; n <= lengths.longest && end < length + 2; n++) {
        do hash = fs_fnv_step(hash, fs_bracketed(word, length, end++));
        while ((fs_bracketed(word, length, end) & 0xC0) == 0x80);
        bool is_lone_bracket = n == 1 && start == 0;
        if (n >= lengths.shortest && !is_lone_bracket) hashes[n_hashes++] = hash;
    }
    return n_hashes;
}

/* Room for `fs_hash_ngrams`. */
static inline size_t fs_most_ngrams(fs_ngram_lengths lengths, size_t length) {
    if (lengths.longest < lengths.shortest) return 0;
    return (length + 2) * (size_t)(lengths.longest - lengths.shortest + 1);
}

/* Writes the hashes of all of them, and returns their number. */
static inline size_t fs_hash_ngrams(fs_ngram_lengths lengths, const uint8_t *word, size_t length,
                                    uint32_t *hashes) {
    size_t n_hashes = 0;
    for (size_t start = 0; start <= length; start++)
        n_hashes += fs_hash_ngrams_at(lengths, word, length, start, hashes + n_hashes);
    return n_hashes;
}

#endif
