/* Finds where chunks start and end. A chunk is a run of bytes between ASCII white space. No token
 * crosses white space or depends on what lies beyond it, so a chunk always gives the same tokens.
 *
 * Each build includes this once, with vectors of WIDE_BYTES. */
#include "bytes.h"

enum { BLOCK_BYTES = 64 };

typedef uint8_t wide __attribute__((vector_size(WIDE_BYTES)));
typedef uint8_t unaligned_wide __attribute__((vector_size(WIDE_BYTES), aligned(1), may_alias));

static inline wide load_wide(const uint8_t *p) { return *(const unaligned_wide *)p; }

#if WIDE_BYTES == 32
static inline uint32_t wide_lanes(wide mask) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)mask);
}
static inline int count_bits(uint64_t bits) { return __builtin_popcountll(bits); }
static inline uint64_t lowest_bit(uint64_t bits) { return _tzcnt_u64(bits); }
#else
static inline uint32_t wide_lanes(wide mask) { return set_lanes(mask); }

static inline int count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return (int)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56);
}

static inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits | UINT64_C(1) << 63); }
#endif

/* A bit for each of the next BLOCK_BYTES that belongs to a chunk. */
static inline uint64_t chunk_bits(const uint8_t *p, ptrdiff_t n_left) {
    uint64_t spaces = 0;
    for (int i = 0; i < BLOCK_BYTES; i += WIDE_BYTES) {
        wide text = load_wide(p + i);
        spaces |= (uint64_t)wide_lanes((wide)((text == ' ') | ((wide)(text - '\t') < 5))) << i;
    }
    return ~spaces & (n_left < BLOCK_BYTES ? (UINT64_C(1) << n_left) - 1 : UINT64_MAX);
}

/* Returns the end of the edges, and scribbles on a few more: that costs less than the branch that
 * would stop in time. */
static inline const uint8_t **add_edges(const uint8_t **edge, const uint8_t *block, uint64_t bits) {
    enum { AT_ONCE = 14 };
    const uint8_t **end = edge + count_bits(bits);
    do {
#pragma GCC unroll 14
        for (int i = 0; i < AT_ONCE; i++, bits &= bits - 1) {
            const uint8_t *place = block + lowest_bit(bits);
            __asm__("" : "+r"(place)); /* packing these into vectors would be slower */
            *edge++ = place;
        }
    } while (bits);
    return end;
}
