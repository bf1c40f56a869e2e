#include "table.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define LANES 8
#define ADD_LOGITS fs_add_logits_avx2
#include "pooling.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
