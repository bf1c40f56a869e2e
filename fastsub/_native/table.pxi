cdef extern from "inference/table.h" nogil:
    ctypedef enum fs_pooling:
        FS_SUM, FS_MEAN, FS_UNIT_LENGTH, FS_WINDOW

    ctypedef enum fs_row_type:
        FS_FLOATS, FS_BYTES, FS_SPARSE

    ctypedef struct fs_block:
        fs_features features
        fs_pooling pooling
        fs_row_type row_type
        int width, n_pooled
        const void *values
        const float *scales
        const int64_t *starts
        const int32_t *columns
        const float *output_layer

    ctypedef void fs_add_logits(
        const fs_block *, const fs_feature_list *, int n_texts, int n_classes, double *, double *
    )

    ctypedef struct fs_table:
        fs_block *blocks
        int n_blocks, n_classes
        const float *intercept
        const float *prior
        fs_evidence_rule rule
        fs_add_logits *add_logits

    ctypedef struct fs_scratch:
        fs_tokens run

    fs_add_logits *fs_pooling_for(int n_lanes)
    void fs_free_scratch(fs_scratch *)
    size_t fs_scratch_bytes(const fs_scratch *)
    bint fs_logits(const fs_table *, fs_scratch *, int n_texts, double *logits)


cdef extern from "inference/head.h" nogil:
    double fs_softmax(double *logits, int n, double *largest)
    void fs_sigmoids(double *logits, int n)
    void fs_tree_softmax(double *logits, int n, const int32_t *splits)
    int32_t fs_likeliest(const double *logits, const double *shifts, int n)


POOLINGS = {"sum": FS_SUM, "mean": FS_MEAN, "unit length": FS_UNIT_LENGTH, "window": FS_WINDOW}

cdef enum Output:
    LOGITS, SOFTMAX, SIGMOIDS, TREE, CHOICES

OUTPUTS = {"logits": LOGITS, "softmax": SOFTMAX, "sigmoids": SIGMOIDS, "tree": TREE}

cdef enum:
    LARGEST_KEPT_SCRATCH = 1 << 23  # bytes that long texts have left it with
    LOGITS_A_RUN = 4096


ctypedef struct Job:
    Output output
    int run_length
    double *rows
    int32_t *choices
    const double *shifts


@cython.final
cdef class Scratch:
    """One thread's room to work in, with its cache of chunks."""

    cdef fs_scratch room
    cdef fs_buffer logits
    cdef bint has_failed

    def __dealloc__(self):
        fs_free_scratch(&self.room)
        free(self.logits.data)


@cython.final
cdef class Table:
    cdef fs_table table
    cdef Buffer blocks
    cdef list arrays
    cdef int n_lanes
    cdef bint reads_surface
    cdef list spare  # of scratches, whose caches stay warm from call to call
    cdef public const int32_t[:, ::1] splits  # of a hierarchical softmax, which "tree" needs

    def __init__(self, const float[::1] intercept, prior, int n_lanes):
        self.blocks, self.arrays, self.spare = Buffer.__new__(Buffer), [intercept, prior], []
        cdef const float[::1] prior_logits
        if prior is not None:
            prior_logits = prior.logits
            self.table.prior = &prior_logits[0]
            self.table.rule = prior.rule._asdict()
        self.table.intercept, self.table.n_classes = &intercept[0], len(intercept)
        self.table.add_logits, self.n_lanes = fs_pooling_for(n_lanes), n_lanes

    def add_block(
        self, Features features, pooling, int width, int n_pooled, output_layer,
        const uint8_t[::1] values, const float[::1] scales=None, const int64_t[::1] starts=None,
        const int32_t[::1] columns=None,
    ):
        """`values` are the rows' bytes: 8-bit ones with `scales`, sparse ones with `starts`."""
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
        block.width, block.n_pooled, block.values = width, n_pooled, &values[0]
        self.reads_surface |= features.features.reads_surface
        if scales is not None:
            block.row_type, block.scales = FS_BYTES, &scales[0]
        if starts is not None:
            block.row_type, block.starts, block.columns = FS_SPARSE, &starts[0], &columns[0]
        if output_layer is not None:
            block.output_layer = &weights[0, 0]
        self.table.n_blocks += 1

    def predict(self, Source texts, kind, int n_threads):
        """A row for each text, of one of `OUTPUTS`."""
        answers = np.empty((texts.n_texts, self.table.n_classes))
        self.run(texts, Job(OUTPUTS[kind], 0, <double *>address_of(answers), NULL, NULL), n_threads)
        return answers

    def choose(self, Source texts, shifts, int n_threads):
        """For each text, the number of the class whose logit, plus any shift, is the largest."""
        choices = np.empty(texts.n_texts, np.int32)
        cdef Job job = Job(CHOICES, 0, NULL, <int32_t *>address_of(choices), NULL)
        if shifts is not None:
            job.shifts = <const double *>address_of(shifts)
        self.run(texts, job, n_threads)
        return choices

    cdef int run(self, Source texts, Job job, int n_threads) except -1:
        cdef list scratches = [
            self.spare.pop() if self.spare else Scratch.__new__(Scratch) for _ in range(n_threads)
        ]
        cdef PyObject **by_thread = PySequence_Fast_ITEMS(scratches)
        cdef Py_ssize_t first, n_texts = texts.n_texts
        cdef int length = min(texts.run_length(), 1 + LOGITS_A_RUN // self.table.n_classes)
        job.run_length = length
        with nogil:
            if n_threads == 1:
                for first from 0 <= first < n_texts by length:
                    self.answer(texts, first, &job, <Scratch>by_thread[0])
            else:
                for first in prange(0, n_texts, length, num_threads=n_threads, schedule="dynamic"):
                    self.answer(texts, first, &job, <Scratch>by_thread[threadid()])
        cdef Scratch scratch
        for scratch in scratches:
            if scratch.has_failed:
                raise MemoryError
            if fs_scratch_bytes(&scratch.room) < LARGEST_KEPT_SCRATCH:
                self.spare.append(scratch)
        return 0

    cdef void answer(
        self, Source texts, Py_ssize_t first, Job *job, Scratch scratch
    ) noexcept nogil:
        cdef int n_classes = self.table.n_classes
        cdef int n_texts = min(job.run_length, texts.n_texts - first)
        cdef int i
        cdef double largest
        cdef double *row
        if job.output == CHOICES:
            row = <double *>fs_reserve(&scratch.logits, n_texts * n_classes * sizeof(double))
        else:
            row = job.rows + first * n_classes
        scratch.room.run.n_lanes, scratch.room.run.reads_surface = self.n_lanes, self.reads_surface
        scratch.has_failed = scratch.has_failed or not (
            row != NULL
            and texts.read(first, n_texts, &scratch.room.run)
            and fs_logits(&self.table, &scratch.room, n_texts, row)
        )
        for i in range(0 if scratch.has_failed else n_texts):
            if job.output == CHOICES:
                job.choices[first + i] = fs_likeliest(row, job.shifts, n_classes)
            elif job.output == SOFTMAX:
                fs_softmax(row, n_classes, &largest)
            elif job.output == SIGMOIDS:
                fs_sigmoids(row, n_classes)
            elif job.output == TREE:
                fs_tree_softmax(row, n_classes, &self.splits[0, 0])
            row += n_classes
