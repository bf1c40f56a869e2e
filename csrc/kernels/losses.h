/* The cross-entropy of a text's logits against its row of targets, under either link. Each function
 * turns the logits into the gradient of that loss, and returns the loss. */
#ifndef FS_LOSSES_H
#define FS_LOSSES_H

#include "../inference/head.h"
#include "kernels.h"

static inline float softmax_errors(float *logits, int n, const int32_t *columns,
                                   const float *values, int64_t n_values) {
    float mass = 0;
    float expected_logit = 0;
    float largest;
    for (int64_t i = 0; i < n_values; i++) {
        mass += values[i];
        expected_logit += values[i] * logits[columns[i]];
    }
    float total = fs_softmaxf(logits, n, &largest);
    if (mass != 1)
        for (int k = 0; k < n; k++) logits[k] *= mass;
    for (int64_t i = 0; i < n_values; i++) logits[columns[i]] -= values[i];
    return mass * logf(total) - (expected_logit - mass * largest);
}

static inline float sigmoid_errors(float *logits, int n, const int32_t *columns,
                                   const float *values, int64_t n_values) {
    float loss = 0;
    for (int64_t i = 0; i < n_values; i++) loss -= values[i] * logits[columns[i]];
    for (int k = 0; k < n; k++) {
        float small = expf(-fabsf(logits[k]));
        loss += logf(1 + small) + (logits[k] > 0 ? logits[k] : 0);
        logits[k] = (logits[k] > 0 ? 1 : small) / (1 + small);
    }
    for (int64_t i = 0; i < n_values; i++) logits[columns[i]] -= values[i];
    return loss;
}

static inline float fs_errors(float *logits, int n, fs_targets targets, int64_t text) {
    int64_t first = targets.offsets[text];
    return (targets.has_sigmoids ? sigmoid_errors : softmax_errors)(
        logits, n, targets.columns + first, targets.values + first,
        targets.offsets[text + 1] - first);
}

#endif
