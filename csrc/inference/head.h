/* From logits to probabilities: in double precision for prediction, and in single for training. */
#ifndef FS_HEAD_H
#define FS_HEAD_H

#include <math.h>

/* A softmax works in place. It returns the sum that it divided by, and the largest logit. */
#define FS_DEFINE_SOFTMAX(name, real, exp)                                     \
    static inline real name(real *logits, int n, real *largest) {              \
        real top = -INFINITY;                                                  \
        real total = 0;                                                        \
        for (int k = 0; k < n; k++) top = logits[k] > top ? logits[k] : top;   \
        for (int k = 0; k < n; k++) total += logits[k] = exp(logits[k] - top); \
        for (int k = 0; k < n; k++) logits[k] /= total;                        \
        *largest = top;                                                        \
        return total;                                                          \
    }

FS_DEFINE_SOFTMAX(fs_softmax, double, exp)
FS_DEFINE_SOFTMAX(fs_softmaxf, float, expf)

/* Turns logits into the gradient of the cross-entropy, and returns that loss. */
static inline float fs_softmax_errors(float *logits, int n, int label) {
    float own = logits[label];
    float largest;
    float total = fs_softmaxf(logits, n, &largest);
    logits[label] -= 1;
    return logf(total) - (own - largest);
}

static inline void fs_sigmoids(double *logits, int n) {
    for (int k = 0; k < n; k++) logits[k] = 1 / (1 + exp(-logits[k]));
}

#endif
