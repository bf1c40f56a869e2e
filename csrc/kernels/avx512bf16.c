#include "kernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512bf16,avx512bw,fma"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512bf16,avx512bw,fma")
#endif

#define LANES 16
#define HAS_BF16
#include "build.h"

const fs_kernels fs_avx512bf16_kernels = KERNELS("avx512bf16");

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
