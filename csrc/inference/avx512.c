#include "table.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx2,fma")
#endif

#define LANES 16
#define ADD_LOGITS fs_add_logits_avx512
#include "pooling.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
