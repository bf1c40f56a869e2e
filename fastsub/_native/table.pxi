cdef extern from "inference/table.h" nogil:
    enum:
        FS_UNITS_AT_ONCE

    ctypedef enum fs_pooling:
        FS_SUM, FS_MEAN, FS_UNIT_LENGTH, FS_WINDOW

    ctypedef enum fs_row_type:
        FS_FLOATS, FS_SCALED_BYTES, FS_SPARSE, FS_INT8, FS_INT16

    ctypedef struct fs_matrix:
        fs_row_type type
        int width
        const void *values
        const float *scales
        const int64_t *starts
        const int32_t *columns

    ctypedef struct fs_key_rows:
        pass

    ctypedef enum fs_key_outcome:
        FS_KEYS_REPEATED, FS_NO_ROOM_FOR_KEYS

    ctypedef struct fs_block:
        fs_features features
        fs_key_rows key_rows
        fs_pooling pooling
        fs_matrix rows
        int n_pooled
        const float *output_layer

    ctypedef struct fs_table:
        fs_block *blocks
        int n_blocks, n_classes
        const float *intercept
        const float *prior
        fs_evidence_rule rule

    fs_key_outcome fs_place_keys(
        fs_key_rows *, const uint64_t *keys, int32_t n_keys, const fs_matrix *, int32_t first_id
    )
    void fs_free_key_rows(fs_key_rows *)


POOLINGS = {"sum": FS_SUM, "mean": FS_MEAN, "unit length": FS_UNIT_LENGTH, "window": FS_WINDOW}
ROW_TYPES = {
    "float32": FS_FLOATS, "scaled bytes": FS_SCALED_BYTES, "sparse": FS_SPARSE, "int8": FS_INT8,
    "int16": FS_INT16,
}
UNITS_AT_ONCE = FS_UNITS_AT_ONCE


@cython.final
@cython.no_gc_clear
cdef class Table:
    """Shows C a table's arrays. It must have all its blocks before a `Pass` takes it."""

    cdef fs_table table
    cdef Buffer blocks
    cdef list arrays
    cdef public const int32_t[:, ::1] splits  # of a hierarchical softmax, which "tree" needs

    def __init__(self, const float[::1] intercept, prior):
        self.blocks, self.arrays = Buffer.__new__(Buffer), [intercept, prior]
        cdef const float[::1] prior_logits
        if prior is not None:
            prior_logits = prior.logits
            self.table.prior = &prior_logits[0]
            self.table.rule = prior.rule._asdict()
        self.table.intercept, self.table.n_classes = &intercept[0], len(intercept)

    def __dealloc__(self):
        for i in range(self.table.n_blocks):
            fs_free_key_rows(&self.table.blocks[i].key_rows)

    def add_block(
        self, Features features, const uint64_t[::1] keys, pooling, int width, int n_pooled,
        output_layer, row_type,
        const uint8_t[::1] values, const float[::1] scales=None, const int64_t[::1] starts=None,
        const int32_t[::1] columns=None,
    ):
        """`keys` are those of any pairs or n-grams. `values` are the rows' bytes."""
        cdef const float[:, ::1] weights = output_layer
        if output_layer is not None and self.table.n_classes < n_pooled:
            weights = output_layer.T.copy()
        self.arrays += features, weights, values, scales, starts, columns
        self.table.blocks = <fs_block *>self.blocks.reserve(
            (self.table.n_blocks + 1) * sizeof(fs_block)
        )
        cdef fs_block *block = self.table.blocks + self.table.n_blocks
        memset(block, 0, sizeof(fs_block))
        block.features, block.pooling = features.features, POOLINGS[pooling]
        block.rows = fs_matrix(ROW_TYPES[row_type], width, &values[0], NULL, NULL, NULL)
        block.n_pooled = n_pooled
        if scales is not None:
            block.rows.scales = &scales[0]
        if starts is not None:
            block.rows.starts, block.rows.columns = &starts[0], &columns[0]
        if output_layer is not None:
            block.output_layer = &weights[0, 0]
        self.table.n_blocks += 1
        if keys is None:
            return
        cdef fs_key_outcome outcome = FS_KEYS_REPEATED
        if len(keys) <= FS_MAX_KEYS:
            outcome = fs_place_keys(
                &block.key_rows, &keys[0], len(keys), &block.rows, block.features.words.n_words
            )
        if outcome == FS_KEYS_REPEATED:
            raise ValueError("its features are damaged")
        if outcome == FS_NO_ROOM_FOR_KEYS:
            raise MemoryError
