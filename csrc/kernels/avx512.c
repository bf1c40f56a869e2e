#include "kernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx2,fma")
#endif

#define LANES 16
#include "build.h"

const fs_kernels fs_avx512_kernels = KERNELS("avx512");

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
