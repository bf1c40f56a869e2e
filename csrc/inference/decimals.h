/* Numbers as Python prints them, in any locale and without the GIL.
 * Each returns the end of what it wrote. */
#ifndef FS_DECIMALS_H
#define FS_DECIMALS_H

#include <stdint.h>

/* As "{:.4f}", for 0 <= x < 2. */
uint8_t *fs_write_rounded(double x, uint8_t *out);
/* As `repr`, for 0 <= x < 2: the fewest digits that read back as x. */
uint8_t *fs_write_shortest(double x, uint8_t *out);
/* As `repr`, once a finite x is rounded to from 2 to 15 significant digits. A subnormal is 0. */
uint8_t *fs_write_significant(double x, int n_digits, uint8_t *out);

#endif
