/* AdamW (Loshchilov and Hutter, 2019). */
#ifndef FS_ADAMW_H
#define FS_ADAMW_H

#include <math.h>

#include "vector.h"

/* To a relative 5e-6, by Newton's method from a guess at the exponent. */
INLINE vec reciprocal_root(vec x) {
    vec y = (vec)(0x5F375A86 - ((ivec)x >> 1));
    y *= 1.5f - 0.5f * x * y * y;
    return y * (1.5f - 0.5f * x * y * y);
}

static void adamw_step(fs_adamw *state, float rate) {
    const float kept = 0.9f;
    const float kept_of_squares = 0.999f;
    const float tiny = 1e-16f; /* it also keeps the averages of a dead unit from going denormal */
    float n_steps = (float)++state->n_steps;
    float step = rate * sqrtf(1 - powf(kept_of_squares, n_steps)) / (1 - powf(kept, n_steps));
    float shrink = 1 - rate * state->decay;
    for (int64_t i = 0; i < state->size; i += LANES) {
        vec gradient = load(state->gradient + i) + tiny;
        vec mean = kept * load(state->means + i) + (1 - kept) * gradient;
        vec square = kept_of_squares * load(state->squares + i) +
                     (1 - kept_of_squares) * (gradient * gradient + tiny);
        store(state->weights + i,
              shrink * load(state->weights + i) - step * mean * reciprocal_root(square));
        store(state->means + i, mean);
        store(state->squares + i, square);
        store(state->gradient + i, (vec){0});
    }
}

#endif
