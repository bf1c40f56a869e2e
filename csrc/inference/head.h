/* From logits to probabilities: in double precision for prediction, and in single for training. */
#ifndef FS_HEAD_H
#define FS_HEAD_H

#include <math.h>
#include <stdint.h>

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

/* The first class whose logit, plus its shift if there are any, is the largest. */
static inline int32_t fs_likeliest(const double *logits, const double *shifts, int n) {
    int32_t best = 0;
    double top = -INFINITY;
    for (int k = 0; k < n; k++) {
        double logit = shifts ? logits[k] + shifts[k] : logits[k];
        best += (k - best) & -(logit > top);
        top = logit > top ? logit : top;
    }
    return best;
}

static inline void fs_sigmoids(double *logits, int n) {
    for (int k = 0; k < n; k++) logits[k] = 1 / (1 + exp(-logits[k]));
}

/* A hierarchical softmax, in place. Each of the n - 1 splits is a giver and a taker: the taker gets
 * the sigmoid of its logit, as a share of the giver's probability. The first giver has all.
 * `padding` is added to both shares, and a branch that has less than it gets nothing. */
static inline void fs_tree_softmax(double *logits, int n, const int32_t *splits, double padding) {
    fs_sigmoids(logits, n);
    logits[splits[0]] = 1;
    for (const int32_t *end = splits + 2 * (n - 1); splits < end; splits += 2) {
        double share = logits[splits[1]], branch = logits[splits[0]];
        branch = branch < padding ? 0 : branch;
        logits[splits[1]] = branch * (share + padding);
        logits[splits[0]] = branch * (1 - share + padding);
    }
}

#endif
