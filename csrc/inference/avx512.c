#include "reading.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx2,fma,bmi,bmi2,popcnt"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx2,fma,bmi,bmi2,popcnt")
#endif

#define LANES 16
#define WIDE_BYTES 32
#define LOOPS fs_avx512_loops
#include "build.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
