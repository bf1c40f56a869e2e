cdef extern from "inference/table.h" nogil:
    ctypedef enum fs_pooling:
        FS_SUM, FS_MEAN, FS_UNIT_LENGTH, FS_WINDOW

    ctypedef struct fs_block:
        fs_features features
        fs_pooling pooling
        int width, n_pooled
        const float *values
        const int64_t *starts
        const int32_t *columns
        const float *last_step

    ctypedef struct fs_table:
        fs_block *blocks
        int n_blocks, n_classes
        const float *intercept

    ctypedef struct fs_scratch:
        fs_tokens text
        fs_feature_list list

    void fs_free_scratch(fs_scratch *)
    bint fs_logits(const fs_table *, fs_scratch *, double *logits)


cdef extern from "inference/head.h" nogil:
    double fs_softmax(double *logits, int n, double *largest)
    void fs_sigmoids(double *logits, int n)


POOLINGS = {"sum": FS_SUM, "mean": FS_MEAN, "unit length": FS_UNIT_LENGTH, "window": FS_WINDOW}

cdef enum Output:
    LOGITS, SOFTMAX, SIGMOIDS

OUTPUTS = {"logits": LOGITS, "softmax": SOFTMAX, "sigmoids": SIGMOIDS}

cdef enum:
    SCRATCH_GAP = 3  # entries from one thread's to the next, which keeps their cache lines apart
    SMALL_SCRATCH = 1 << 16  # bytes of tokens


@cython.final
cdef class Scratch:
    """Room to work in, for each of some threads."""

    cdef fs_scratch *entries
    cdef int n_threads

    def __cinit__(self, int n_threads):
        self.entries = <fs_scratch *>calloc(n_threads * SCRATCH_GAP, sizeof(fs_scratch))
        if self.entries == NULL:
            raise MemoryError
        self.n_threads = n_threads

    cdef inline fs_scratch *of(self, int thread) noexcept nogil:
        return self.entries + thread * SCRATCH_GAP

    cdef inline bint is_small(self) noexcept:
        return self.entries.text.byte_memory.capacity < SMALL_SCRATCH

    def __dealloc__(self):
        for thread in range(self.n_threads):
            fs_free_scratch(self.of(thread))
        free(self.entries)


@cython.final
cdef class Table:
    cdef fs_table table
    cdef Buffer blocks
    cdef list arrays
    cdef Scratch spare  # making one would show in the time of a call on one tweet

    def __init__(self, const float[::1] intercept):
        self.blocks, self.arrays = Buffer.__new__(Buffer), [intercept]
        self.table.intercept, self.table.n_classes = &intercept[0], len(intercept)

    def add_block(
        self, Features features, pooling, int n_pooled, const float[:, ::1] last_step, int width,
        const float[::1] values, const int64_t[::1] starts=None, const int32_t[::1] columns=None,
    ):
        self.arrays += features, last_step, values, starts, columns
        self.table.blocks = <fs_block *>self.blocks.reserve(
            (self.table.n_blocks + 1) * sizeof(fs_block)
        )
        cdef fs_block *block = self.table.blocks + self.table.n_blocks
        block[0] = fs_block(
            features.features, POOLINGS[pooling], width, n_pooled, &values[0], NULL, NULL, NULL
        )
        if starts is not None:
            block.starts, block.columns = &starts[0], &columns[0]
        if last_step is not None:
            block.last_step = &last_step[0, 0]
        self.table.n_blocks += 1

    cdef inline bint answer(
        self, Source texts, Py_ssize_t index, Output output, fs_scratch *scratch, double *out
    ) noexcept nogil:
        cdef double largest
        scratch.text.expected = &self.table.blocks.features.words
        if not (texts.read(index, &scratch.text) and fs_logits(&self.table, scratch, out)):
            return False
        if output == SOFTMAX:
            fs_softmax(out, self.table.n_classes, &largest)
        elif output == SIGMOIDS:
            fs_sigmoids(out, self.table.n_classes)
        return True

    cdef Scratch take_scratch(self, int n_threads):
        cdef Scratch scratch = self.spare
        if scratch is None or n_threads > 1:
            return Scratch.__new__(Scratch, n_threads)
        self.spare = None
        return scratch

    def predict(self, Source texts, kind, int n_threads):
        cdef Output output = OUTPUTS[kind]
        answers = np.empty((texts.n_texts, self.table.n_classes))
        cdef double *out = <double *>address_of(answers)
        cdef Py_ssize_t width = self.table.n_classes
        cdef Scratch scratch = self.take_scratch(n_threads)
        cdef Py_ssize_t i, n_answered = 0
        cdef Py_ssize_t chunk = min(128, 1 + texts.n_texts // (4 * n_threads))
        with nogil:
            if n_threads == 1:
                for i in range(texts.n_texts):
                    n_answered += self.answer(texts, i, output, scratch.of(0), out + i * width)
            else:
                for i in prange(
                    texts.n_texts, num_threads=n_threads, schedule="dynamic", chunksize=chunk
                ):
                    n_answered += self.answer(
                        texts, i, output, scratch.of(threadid()), out + i * width
                    )
        if n_answered < texts.n_texts:
            raise MemoryError
        if n_threads == 1 and scratch.is_small():
            self.spare = scratch
        return answers
