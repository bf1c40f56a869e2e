#include "bytes.h"
#include "tokens.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,bmi,popcnt"))), apply_to = function)
#else
#pragma GCC target("avx2,bmi,popcnt")
#endif

#define READ_TEXTS fs_read_texts_avx2
#define WIDE_BYTES 32
#include "chunks.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
