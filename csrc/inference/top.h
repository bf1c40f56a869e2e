/* The likeliest k of n classes, in time n log k and with no memory but the answer's. */
#ifndef FS_TOP_H
#define FS_TOP_H

#include <stdbool.h>
#include <stdint.h>

/* Of two classes that are as likely, the later one ranks lower. */
static inline bool fs_ranks_lower(const double *probabilities, int32_t a, int32_t b) {
    return probabilities[a] < probabilities[b] || (probabilities[a] == probabilities[b] && a > b);
}

/* Puts a class at `place` in a heap whose root ranks lowest, or further down if it belongs there.
 */
static inline void fs_sift_down(const double *probabilities, int32_t *heap, int size, int place,
                                int32_t class_id) {
    for (int child; (child = 2 * place + 1) < size; place = child) {
        child += child + 1 < size && fs_ranks_lower(probabilities, heap[child + 1], heap[child]);
        if (fs_ranks_lower(probabilities, class_id, heap[child])) break;
        heap[place] = heap[child];
    }
    heap[place] = class_id;
}

/* Writes up to k >= 1 classes that reach the threshold, likeliest first, and returns how many. */
static inline int fs_top(const double *probabilities, int n, int k, double threshold,
                         int32_t *best) {
    int size = 0;
    int32_t next = 0;
    for (; next < n && size < k; next++)
        if (probabilities[next] >= threshold) best[size++] = next;
    for (int place = size / 2 - 1; place >= 0; place--)
        fs_sift_down(probabilities, best, size, place, best[place]);

    for (; next < n; next++)
        if (probabilities[next] > probabilities[best[0]])
            fs_sift_down(probabilities, best, size, 0, next);

    for (int last = size - 1; last > 0; last--) {
        int32_t lowest = best[0];
        fs_sift_down(probabilities, best, last, 0, best[last]);
        best[last] = lowest;
    }
    return size;
}

#endif
