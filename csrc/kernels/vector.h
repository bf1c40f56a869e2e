/* Vectors of LANES floats, and the few functions of them that the kernels need. */
#ifndef FS_VECTOR_H
#define FS_VECTOR_H

#include <string.h>

#include "kernels.h"

#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4)));

INLINE vec load(const float *p) { return *(const unaligned_vec *)p; }
INLINE void store(float *p, vec v) { *(unaligned_vec *)p = v; }
INLINE vec splat(float x) { return x - (vec){0}; }
INLINE vec choose(ivec mask, vec yes, vec no) {
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}

/* Stops the compiler from loading v again for each use, which would make loads the limit. */
INLINE vec in_register(vec v) {
#ifdef __x86_64__
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* sum + a * b. If they are `packed`, a lane holds two bfloat16 values, and both products are added.
 */
INLINE vec multiply_add(vec sum, vec a, vec b, bool packed) {
#ifdef HAS_BF16
    if (packed) return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
#endif
    (void)packed;
    return sum + a * b;
}

INLINE float max_float(float a, float b) { return a > b ? a : b; }
INLINE int min_int(int a, int b) { return a < b ? a : b; }
INLINE int max_int(int a, int b) { return a > b ? a : b; }
INLINE int round_up(int n, int multiple) { return (n + multiple - 1) / multiple * multiple; }

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

/* Shuffles that stay inside groups of four lanes, or move whole groups, are the cheap ones. */
#define PAIRS_OF(i) i, i + 2, i + LANES, i + LANES + 2
#define GROUP(i) 4 * (i), 4 * (i) + 1, 4 * (i) + 2, 4 * (i) + 3
#if LANES == 16
#define WITHIN_GROUPS(i) PAIRS_OF(i), PAIRS_OF(i + 4), PAIRS_OF(i + 8), PAIRS_OF(i + 12)
#define ACROSS_GROUPS(i) GROUP(i), GROUP(i + 2), GROUP(i + 4), GROUP(i + 6)
#elif LANES == 8
#define WITHIN_GROUPS(i) PAIRS_OF(i), PAIRS_OF(i + 4)
#define ACROSS_GROUPS(i) GROUP(i), GROUP(i + 2)
#else
#define WITHIN_GROUPS(i) PAIRS_OF(i)
#define ACROSS_GROUPS(i) GROUP(i)
#endif

/* Halves the lanes that each of n vectors takes up, by adding them in pairs. */
INLINE void fold(vec *v, int n, bool within_groups) {
    UNROLL
    for (int i = 0; i < (n + 1) / 2; i++) {
        vec a = v[2 * i];
        vec b = v[min_int(2 * i + 1, n - 1)];
        v[i] = within_groups ? SHUFFLE(a, b, WITHIN_GROUPS(0)) + SHUFFLE(a, b, WITHIN_GROUPS(1))
                             : SHUFFLE(a, b, ACROSS_GROUPS(0)) + SHUFFLE(a, b, ACROSS_GROUPS(1));
    }
}

/* Sums each of n vectors, in one tree: lane i of what is left in `v` is the sum of v[i]. */
INLINE void sum_each(vec *v, int n) {
    fold(v, n, true);
    fold(v, (n + 1) / 2, true);
    if (LANES >= 8) fold(v, (n + 3) / 4, false);
    if (LANES >= 16) fold(v, (n + 7) / 8, false);
}

INLINE float sum_of(vec v) {
    sum_each(&v, 1);
    return v[0];
}

/* exp(-|x|), to a relative 4e-6. It stops at exp(-20), which keeps denormals out of updates. */
INLINE vec exp_of_minus_abs(vec x) {
    const float round_to_integer = 0x1.8p23f;
    vec magnitude = (vec)((ivec)x & INT32_MAX);
    vec power = choose(magnitude > 20.0f, splat(20.0f), magnitude) * -1.44269504f;
    vec rounded = power + round_to_integer;
    vec f = power - (rounded - round_to_integer);
    vec fraction =
        1.0f + f * (0.69312419f + f * (0.24024099f + f * (0.05590648f + f * 0.00958287f)));
    return fraction * (vec)(((uvec)rounded + 127) << 23);
}

INLINE vec sigmoid(vec x) {
    vec e = exp_of_minus_abs(x);
    return choose(x > 0.0f, splat(1.0f), e) / (1.0f + e);
}

/* log(1 + exp(x)), to 2e-5. */
INLINE vec softplus(vec x) {
    vec e = exp_of_minus_abs(x);
    vec log1p = e * (0.9994944f +
                     e * (-0.4919003f + e * (0.2894535f + e * (-0.1360412f + e * 0.0321507f))));
    return (vec)((x > 0.0f) & (ivec)x) + log1p;
}

#endif
