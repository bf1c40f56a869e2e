cdef extern from "text/predictor.h" nogil:
    ctypedef struct fs_predictor:
        fs_vocabulary words
        const uint8_t *scopes
        const float *table
        const float *last_step
        const float *intercept
        int width, n_classes
        bint mean_pooling

    void fs_predict(const fs_predictor *, fs_tokenizer, uint8_t *token, double *sums, double *out)


cdef class Table:
    cdef fs_predictor model
    cdef object arrays

    def __init__(
        self, WordIndex index, const uint8_t[::1] scopes, const float[:, ::1] table,
        const float[:, ::1] last_step, const float[::1] intercept, bint mean_pooling,
    ):
        cdef Py_ssize_t n_words = index.words.n_words, width = table.shape[1]
        has_rows = len(table) == 1 + n_words * (1 + (scopes is not None))
        has_scopes = scopes is None or len(scopes) == n_words
        step = (width, width) if last_step is None else (last_step.shape[0], last_step.shape[1])
        if not (has_rows and has_scopes and width and step == (len(intercept), width)):
            raise ValueError("its weights do not fit its words and its classes")
        self.arrays = index, scopes, table, last_step, intercept
        self.model.words, self.model.mean_pooling = index.words, mean_pooling
        self.model.table, self.model.width = &table[0, 0], table.shape[1]
        self.model.intercept, self.model.n_classes = &intercept[0], len(intercept)
        if scopes is not None:
            self.model.scopes = &scopes[0]
        if last_step is not None:
            self.model.last_step = &last_step[0, 0]

    def predict(self, Texts texts, int n_threads):
        probabilities = np.empty((texts.n_texts, self.model.n_classes))
        cdef double[:, ::1] out = probabilities
        # Each thread has its sums, then its token, then a gap that keeps cache lines apart.
        cdef size_t sum_bytes = self.model.width * sizeof(double)
        cdef size_t share = (sum_bytes + fs_token_capacity(texts.longest)) // 128 * 128 + 256
        cdef Buffer scratch = Buffer.__new__(Buffer)
        cdef uint8_t *start = scratch.reserve(n_threads * share)
        cdef uint8_t *own
        cdef Py_ssize_t i
        with nogil:
            if n_threads == 1:
                for i in range(texts.n_texts):
                    fs_predict(
                        &self.model, texts.open(i), start + sum_bytes, <double *>start, &out[i, 0]
                    )
            else:
                for i in prange(
                    texts.n_texts, num_threads=n_threads, schedule="dynamic", chunksize=128
                ):
                    own = start + threadid() * share
                    fs_predict(
                        &self.model, texts.open(i), own + sum_bytes, <double *>own, &out[i, 0]
                    )
        return probabilities
