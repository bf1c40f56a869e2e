/* Random numbers as a function of a key and an index, so that no result depends on which thread
 * drew what before. The mixer is SplitMix64's. */
#ifndef FS_RANDOM_H
#define FS_RANDOM_H

#include <stdint.h>

static inline uint64_t random_at(uint64_t key, uint64_t index) {
    uint64_t x = key + (index + 1) * 0x9E3779B97F4A7C15u;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9u;
    x = (x ^ x >> 27) * 0x94D049BB133111EBu;
    return x ^ x >> 31;
}

/* Maps 32 random bits to a number below n. */
static inline uint32_t random_below(uint32_t bits, uint32_t n) {
    return (uint32_t)((uint64_t)bits * n >> 32);
}

enum { STARTING_ROWS_STREAM, TOKEN_STREAM, NEGATIVE_STREAM };

#endif
