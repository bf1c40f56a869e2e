/* How a block holds its rows. */
#ifndef FS_MATRIX_H
#define FS_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* There is a row for each id, after row 0, which is for unknown features. */
typedef enum {
    FS_FLOATS,
    FS_SCALED_BYTES, /* int8, and then a byte that chooses the row's scale */
    FS_SPARSE,       /* floats, with `starts` and `columns` */
    FS_INT8,         /* this and the next are for windows, whose sums must fit the type too */
    FS_INT16,
} fs_row_type;

/* A window's units are a multiple of this. */
enum { FS_UNITS_AT_ONCE = 32 };

typedef struct {
    fs_row_type type;
    int width;
    const void *values;
    const float *scales;    /* [256] */
    const int64_t *starts;  /* of each row's values */
    const int32_t *columns; /* of those values */
} fs_matrix;

/* Of a dense one. */
static inline ptrdiff_t fs_row_bytes(const fs_matrix *rows) {
    ptrdiff_t width = rows->width;
    if (rows->type == FS_SCALED_BYTES) return width + 1;
    return rows->type == FS_FLOATS ? 4 * width : rows->type == FS_INT16 ? 2 * width : width;
}

/* Where the rows from some id on lie. A sparse row is known by its place among the `starts`. */
typedef struct {
    const char *start;
    ptrdiff_t stride;
} fs_row_places;

static inline fs_row_places fs_row_places_from(const fs_matrix *rows, int32_t id) {
    bool is_sparse = rows->type == FS_SPARSE;
    ptrdiff_t stride = is_sparse ? (ptrdiff_t)sizeof *rows->starts : fs_row_bytes(rows);
    const char *values = is_sparse ? (const void *)rows->starts : rows->values;
    return (fs_row_places){values + (id + (ptrdiff_t)1) * stride, stride};
}

static inline const void *fs_row_at(fs_row_places rows, int32_t id) {
    return rows.start + id * rows.stride;
}

#endif
