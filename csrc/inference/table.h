/* A folded classifier: blocks of rows, each pooled over a text's features, whose logits add.
 * `inference/table.py` gives the formula. */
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

typedef enum {
    FS_FLOATS, /* [1 + ids][width]; row 0 is for unknown features */
    FS_BYTES,  /* [1 + ids][width + 1] of int8; a row's last byte chooses its scale */
    FS_SPARSE, /* floats, with `starts` and `columns` */
} fs_row_type;

typedef struct {
    fs_features features;
    fs_pooling pooling;
    fs_row_type row_type;
    int width;
    int n_pooled;
    const void *values;
    const float *scales;    /* [256] */
    const int64_t *starts;  /* of each row's values */
    const int32_t *columns; /* of those values */
    /* [n_pooled][n_classes], or NULL if what is pooled is logits already. If there are fewer
     * classes than that, it is transposed, so that its rows are the longer way. */
    const float *output_layer;
} fs_block;

/* Adds a block's logits to those of each text of a run. `pooled` has room for `width`. */
typedef void fs_add_logits(const fs_block *, const fs_feature_list *, int n_texts, int n_classes,
                           double *pooled, double *logits);

/* The build for vectors of up to that many floats. The caller knows that the CPU has them. */
fs_add_logits *fs_pooling_for(int n_lanes);

typedef struct {
    fs_block *blocks;
    int n_blocks;
    int n_classes;
    const float *intercept;
    const float *prior; /* the logits of a text with no evidence, or NULL if evidence is ignored */
    fs_evidence_rule rule;
    fs_add_logits *add_logits;
} fs_table;

/* One thread's, for one table. It starts out zeroed, and is of no more use after a failure. */
typedef struct {
    fs_tokens run;
    fs_feature_list *lists; /* one for each block */
    int n_lists;
    fs_buffer pooled;
} fs_scratch;

void fs_free_scratch(fs_scratch *);
/* What the longest run so far has left it holding, beside the bounded caches. */
size_t fs_scratch_bytes(const fs_scratch *);

/* The logits of the run in `scratch`, a row a text. Returns false when memory runs out. */
bool fs_logits(const fs_table *, fs_scratch *scratch, int n_texts, double *logits);

#endif
