/* The portable build of the loops, and the choice among the builds. */
#define LANES 4
#define WIDE_BYTES 16
#define LOOPS fs_portable_loops
#include "build.h"

extern const fs_loops fs_avx512_loops, fs_avx2_loops;

const fs_loops *fs_loops_for(int n_lanes) {
#ifdef __x86_64__
    if (n_lanes >= 8 && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        return n_lanes >= 16 ? &fs_avx512_loops : &fs_avx2_loops;
#endif
    (void)n_lanes;
    return &fs_portable_loops;
}
