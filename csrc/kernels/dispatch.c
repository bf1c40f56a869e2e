#include "kernels.h"

extern const fs_kernels fs_avx512bf16_kernels, fs_avx512_kernels, fs_avx2_kernels,
    fs_portable_kernels;

const fs_kernels *fs_available_kernels(int rank) {
#ifdef __x86_64__
    /* Every CPU with these two has F16C, which not every compiler can ask about. */
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f");
    bool has_bf16 =
        has_avx512 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512bf16");
    /* It has been measured to pay on AMD only. Elsewhere it must be asked for. */
    bool bf16_pays = __builtin_cpu_is("amd");
    if (has_bf16 && bf16_pays && rank-- == 0) return &fs_avx512bf16_kernels;
    if (has_avx512 && rank-- == 0) return &fs_avx512_kernels;
    if (has_bf16 && !bf16_pays && rank-- == 0) return &fs_avx512bf16_kernels;
    if (has_avx2 && rank-- == 0) return &fs_avx2_kernels;
#endif
    return rank == 0 ? &fs_portable_kernels : NULL;
}
