#include "reading.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,bmi,bmi2,popcnt"))), \
                             apply_to = function)
#else
#pragma GCC target("avx2,fma,bmi,bmi2,popcnt")
#endif

#define LANES 8
#define WIDE_BYTES 32
#define LOOPS fs_avx2_loops
#include "build.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
