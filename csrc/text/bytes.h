/* Sixteen bytes of text at a time. */
#ifndef FS_BYTES_H
#define FS_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "wide loads assume little-endian bytes");

typedef uint8_t bytes16 __attribute__((vector_size(16)));
typedef uint64_t halves __attribute__((vector_size(16)));

static inline bytes16 load16(const uint8_t *p) {
    bytes16 bytes;
    memcpy(&bytes, p, sizeof bytes);
    return bytes;
}

/* A bit for each lane that is set. */
static inline unsigned set_lanes(bytes16 mask) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)mask);
#else
    halves bits = ((halves)mask & 0x8040201008040201u) * 0x0101010101010101u >> 56;
    return (unsigned)(bits[0] | bits[1] << 8);
#endif
}

/* Two bits for each of eight numbers whose bits under `mask` are `sought`. */
static inline unsigned fs_lanes_with(const uint32_t *eight, uint32_t mask, uint32_t sought) {
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    four first = (four)((*(const four *)eight & mask) == sought);
    four second = (four)((*(const four *)(eight + 4) & mask) == sought);
#ifdef __SSE2__
    return set_lanes((bytes16)_mm_packs_epi32((__m128i)first, (__m128i)second));
#else
    const four bits = {0x3, 0xC, 0x30, 0xC0};
    four all = (first & bits) | (second & bits) << 8;
    return all[0] | all[1] | all[2] | all[3];
#endif
}

/* The index of the first lane that is set, or 16. */
static inline ptrdiff_t first_set(bytes16 mask) { return __builtin_ctz(set_lanes(mask) | 1 << 16); }

#endif
