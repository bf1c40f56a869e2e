/* Sharing the changes to a row among machines that each train a copy of it. */
#ifndef FS_CHANGES_H
#define FS_CHANGES_H

#include "kernels.h"

/* Turns a copy of the row as it was into how far the row has moved since. */
static inline void fs_find_change(const float *restrict row, float *restrict copy, int stride) {
    for (int i = 0; i < stride; i++) copy[i] = row[i] - copy[i];
}

/* Swaps this machine's change for the sum of all the machines' changes, scaled by one share
 * along the unit vector `axis` and by another across it. */
static inline void fs_merge_change(float *restrict row, const float *restrict local,
                                   const float *restrict total, const float *restrict axis,
                                   float along, float across, int stride) {
    float sums[FS_ROW_ALIGNMENT] = {0};
    float extent = 0;
    for (int at = 0; at < stride; at += FS_ROW_ALIGNMENT)
        for (int i = 0; i < FS_ROW_ALIGNMENT; i++) sums[i] += total[at + i] * axis[at + i];
    for (int i = 0; i < FS_ROW_ALIGNMENT; i++) extent += sums[i];
    extent *= along - across;
    for (int i = 0; i < stride; i++) row[i] += across * total[i] + extent * axis[i] - local[i];
}

#endif
