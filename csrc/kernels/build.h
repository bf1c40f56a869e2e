/* Every kernel, for vectors of LANES floats. Each instruction set's file includes this once. */
#include "adamw.h"
#include "low_rank.h"
#include "segments.h"
#include "nlse.h"
#include "svm.h"
#include "tagger.h"
#include "window.h"

static double spin_fma(int64_t rounds, float *sink) {
    enum { CHAINS = 12 }; /* more than latency times ports, fewer than the registers */
    vec chains[CHAINS];
    vec factor = splat(*sink);
    vec total = {0};
    UNROLL
    for (int i = 0; i < CHAINS; i++) chains[i] = splat((float)i);
    for (int64_t round = 0; round < rounds; round++) UNROLL
    for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * factor + factor;
    UNROLL
    for (int i = 0; i < CHAINS; i++) total += chains[i];
    *sink = sum_of(total);
    return 2.0 * LANES * CHAINS * (double)rounds;
}

#define KERNELS(name)     \
    {name,                \
     embedding_workspace, \
     train_segment,       \
     train_given_tile,    \
     nlse_workspace,      \
     nlse_forward,        \
     nlse_backward,       \
     svm_stage,           \
     low_rank_steps,      \
     window_workspace,    \
     window_gradient,     \
     adamw_step,          \
     tagger_workspace,    \
     fold_tokens,         \
     choose_tags,         \
     spin_fma}
