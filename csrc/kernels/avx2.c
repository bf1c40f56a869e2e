#include "kernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,f16c")
#endif

#define LANES 8
#include "build.h"

const fs_kernels fs_avx2_kernels = KERNELS("avx2");

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
