/* A folded classifier: blocks of rows, each pooled over a text's features, whose logits add.
 * `inference/table.py` gives the formula, and which features go with which pooling. */
#ifndef FS_TABLE_H
#define FS_TABLE_H

#include "../text/evidence.h"

typedef enum {
    FS_SUM,
    FS_MEAN,
    FS_UNIT_LENGTH, /* the last column sums to a squared length, whose root divides the others */
    FS_WINDOW,      /* a row has a third for each place in a window of three tokens, whose sum goes
                       through ReLU; the maximum over the windows, and then their mean */
} fs_pooling;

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

/* Starts to load the beginning of a row. */
static inline void fs_prefetch_row(const fs_matrix *rows, int32_t id) {
    if (rows->type == FS_SPARSE)
        __builtin_prefetch(rows->starts + id + 1);
    else
        __builtin_prefetch((const char *)rows->values + (id + (ptrdiff_t)1) * fs_row_bytes(rows));
}

typedef struct {
    fs_features features;
    fs_pooling pooling;
    fs_matrix rows;
    int n_pooled;
    /* [n_pooled][n_classes], or NULL if what is pooled is logits already. If there are fewer
     * classes than that, it is transposed, so that its rows are the longer way. */
    const float *output_layer;
} fs_block;

typedef struct {
    fs_block *blocks;
    int n_blocks;
    int n_classes;
    const float *intercept;
    const float *prior; /* the logits of a text with no evidence, or NULL if evidence is ignored */
    fs_evidence_rule rule;
} fs_table;

#endif
