/* Finds which bytes belong to chunks. A chunk is a run of bytes between ASCII white space. No token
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
#else
static inline uint32_t wide_lanes(wide mask) { return set_lanes(mask); }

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
