/* Probabilities as Python prints them, in any locale and without the GIL.
 * Each takes 0 <= x < 2, and returns the end of what it wrote. */
#ifndef FS_DECIMALS_H
#define FS_DECIMALS_H

#include <stdint.h>

/* As "{:.4f}". */
uint8_t *fs_write_rounded(double x, uint8_t *out);
/* As `repr`: the fewest digits that read back as x. */
uint8_t *fs_write_shortest(double x, uint8_t *out);

#endif
