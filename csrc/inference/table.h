/* A folded classifier: blocks of rows, each pooled over a text's features, whose logits add.
 * `inference/table.py` gives the formula, and which features go with which pooling. */
#ifndef FS_TABLE_H
#define FS_TABLE_H

#include "../text/evidence.h"
#include "key_rows.h"

typedef enum {
    FS_SUM,
    FS_MEAN,
    FS_UNIT_LENGTH, /* the last column sums to a squared length, whose root divides the others */
    FS_WINDOW,      /* a row has a third for each place in a window of three tokens, whose sum goes
                       through ReLU; the maximum over the windows, and then their mean */
} fs_pooling;

typedef struct {
    fs_features features; /* without the keys of pairs or n-grams, which are in `key_rows` */
    fs_key_rows key_rows;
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
