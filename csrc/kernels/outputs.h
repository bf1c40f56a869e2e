/* The rows of the output matrix, which training keeps in float16.
 *
 * An update may be less than the gap between two such values, and rounding to the nearest would
 * lose it. So it is rounded up or down at random, with the odds that keep its mean. Below
 * 2^-14, where the gap is 6e-8, it is mostly rounded down. */
#ifndef FS_OUTPUTS_H
#define FS_OUTPUTS_H

#include "vector.h"

enum { DROPPED_BITS = 13 }; /* of a float32's fraction */
#define LARGEST_HALF 65504.0f

typedef uint16_t half_vec __attribute__((vector_size(2 * LANES), aligned(2)));

#if LANES == 16
INLINE vec widen(half_vec v) { return _mm512_cvtph_ps((__m256i)v); }
INLINE half_vec truncate_to_half(vec v) { return (half_vec)_mm512_cvtps_ph(v, _MM_FROUND_TO_ZERO); }
#elif LANES == 8
INLINE vec widen(half_vec v) { return _mm256_cvtph_ps((__m128i)v); }
INLINE half_vec truncate_to_half(vec v) { return (half_vec)_mm256_cvtps_ph(v, _MM_FROUND_TO_ZERO); }
#elif defined(__aarch64__)
#include <arm_neon.h>

INLINE vec widen(half_vec v) { return (vec)vcvt_f32_f16((float16x4_t)v); }

/* NEON rounds to the nearest, so the bits are dropped first. */
INLINE half_vec truncate_to_half(vec v) {
    v = vmaxnmq_f32(vminnmq_f32(v, splat(LARGEST_HALF)), splat(-LARGEST_HALF));
    return (half_vec)vcvt_f16_f32((vec)((uvec)v >> DROPPED_BITS << DROPPED_BITS));
}
#else
#ifdef __SSE2__ /* the compiler takes several instructions for each of these */
#include <emmintrin.h>

INLINE vec smaller(vec a, vec b) { return _mm_min_ps(a, b); }
INLINE vec larger(vec a, vec b) { return _mm_max_ps(a, b); }
INLINE uvec in_high_halves(half_vec v) {
    return (uvec)_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_cvtsi64_si128((int64_t)v));
}
INLINE half_vec low_halves(ivec v) { return (half_vec)_mm_packs_epi32((__m128i)v, (__m128i)v)[0]; }
#else
INLINE vec smaller(vec a, vec b) { return choose(a < b, a, b); }
INLINE vec larger(vec a, vec b) { return choose(a > b, a, b); }
INLINE uvec in_high_halves(half_vec v) { return __builtin_convertvector(v, uvec) << 16; }
INLINE half_vec low_halves(ivec v) { return __builtin_convertvector(v, half_vec); }
#endif

/* The two formats' exponents differ by 112. A subnormal x has the bits of (x + 2^-14) / 2, which
 * spares us float32's subnormals: a process may flush them to zero. No row holds an infinity, since
 * truncating stops at the largest value. */
INLINE vec widen(half_vec v) {
    uvec bits = in_high_halves(v);
    vec size = (vec)((bits << 1 >> 4) + (112 << 23));
    return (vec)((bits & 0x80000000) | (uvec)smaller(size, size + size - 0x1p-14f));
}

INLINE half_vec truncate_to_half(vec v) {
    vec size = smaller((vec)((ivec)v & INT32_MAX), splat(LARGEST_HALF));
    ivec bits = ((ivec)larger(size, (size + 0x1p-14f) * 0.5f) >> DROPPED_BITS) - (112 << 10);
    return low_halves(((ivec)v >> 31 & INT16_MIN) | bits);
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
