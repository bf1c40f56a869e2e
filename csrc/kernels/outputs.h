/* The rows of the output matrix, which training keeps in float16.
 *
 * An update may be less than the gap between two such values, and rounding to the nearest would
 * lose it. So it is rounded up or down at random, with the odds that keep its mean. Below
 * 2^-14, where the gap is 6e-8, it is mostly rounded down. */
#ifndef FS_OUTPUTS_H
#define FS_OUTPUTS_H

#include "vector.h"

enum { DROPPED_BITS = 13 }; /* of a float32's fraction */

typedef uint16_t half_vec __attribute__((vector_size(2 * LANES), aligned(2)));

#if LANES == 16
INLINE vec widen(half_vec v) { return _mm512_cvtph_ps((__m256i)v); }
INLINE half_vec truncate_to_half(vec v) { return (half_vec)_mm512_cvtps_ph(v, _MM_FROUND_TO_ZERO); }
#elif LANES == 8
INLINE vec widen(half_vec v) { return _mm256_cvtph_ps((__m128i)v); }
INLINE half_vec truncate_to_half(vec v) { return (half_vec)_mm256_cvtps_ph(v, _MM_FROUND_TO_ZERO); }
#else
/* The two formats' exponents differ by 112. Sizes under 2^-14 go through integers, since a process
 * may flush float32's subnormals to zero. No row holds an infinity, since truncating stops at the
 * largest value. */
INLINE vec widen(half_vec v) {
    uvec bits = __builtin_convertvector(v, uvec);
    ivec size = (ivec)(bits & 0x7FFF);
    vec subnormal = __builtin_convertvector(size, vec) * 0x1p-24f;
    vec normal = (vec)((size + (112 << 10)) << DROPPED_BITS);
    return (vec)((bits & 0x8000) << 16 | (uvec)choose(size < 1 << 10, subnormal, normal));
}

INLINE half_vec truncate_to_half(vec v) {
    vec size = (vec)((ivec)v & INT32_MAX);
    size = choose(size < 65504.0f, size, splat(65504.0f));
    ivec is_subnormal = size < 0x1p-14f;
    ivec subnormal = __builtin_convertvector(choose(is_subnormal, size, splat(0)) * 0x1p24f, ivec);
    ivec normal = ~is_subnormal & (((ivec)size >> DROPPED_BITS) - (112 << 10));
    return __builtin_convertvector(((uvec)v >> 16 & 0x8000) | (uvec)(subnormal | normal), half_vec);
}
#endif

/* What is added to the bits that will be dropped. One number serves a whole row, and the golden
 * ratio spreads successive ones evenly. */
INLINE uint32_t dither_at(uint32_t index) { return index * 0x9E3779B9u >> (32 - DROPPED_BITS); }

INLINE vec load_output(const void *row, ptrdiff_t at, bool is_half) {
    return is_half ? widen(*(const half_vec *)((const uint16_t *)row + at))
                   : load((const float *)row + at);
}

INLINE void add_to_output(void *row, ptrdiff_t at, vec change, bool is_half, uint32_t dither) {
    vec sum = load_output(row, at, is_half) + change;
    if (is_half)
        *(half_vec *)((uint16_t *)row + at) = truncate_to_half((vec)((uvec)sum + dither));
    else
        store((float *)row + at, sum);
}

#endif
