/* A folded classifier: blocks of rows, each pooled over a text's features, whose logits add. */
#ifndef FS_TABLE_H
#define FS_TABLE_H

#include "../text/features.h"

typedef enum {
    FS_SUM,
    FS_MEAN,
    FS_UNIT_LENGTH, /* the last column sums to a squared length, whose root divides the others */
    FS_WINDOW,      /* a row has a third for each place in a window of three tokens, whose sum goes
                       through ReLU; the maximum over the windows, and then their mean */
} fs_pooling;

typedef struct {
    fs_features features;
    fs_pooling pooling;
    int width, n_pooled;
    const float *values;    /* [1 + ids][width]; row 0 is for unknown features */
    const int64_t *starts;  /* of each row's values, if the rows are sparse; else NULL */
    const int32_t *columns; /* of those values */
    const float *last_step; /* [n_pooled][n_classes], or NULL if what is pooled is logits already */
} fs_block;

typedef struct {
    fs_block *blocks;
    int n_blocks, n_classes;
    const float *intercept;
} fs_table;

/* One thread's. It starts out zeroed. */
typedef struct {
    fs_tokens text;
    fs_feature_list list;
    fs_buffer pooled;
} fs_scratch;

void fs_free_scratch(fs_scratch *);

/* The logits of the text in `scratch`. Returns false when memory runs out. */
bool fs_logits(const fs_table *, fs_scratch *scratch, double *logits);

#endif
