#include "kernels.h"

extern const fs_kernels fs_avx512_kernels, fs_avx2_kernels, fs_portable_kernels;

const fs_kernels *fs_available_kernels(int rank) {
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (has_avx2 && __builtin_cpu_supports("avx512f") && rank-- == 0) return &fs_avx512_kernels;
    if (has_avx2 && rank-- == 0) return &fs_avx2_kernels;
#endif
    return rank == 0 ? &fs_portable_kernels : NULL;
}
