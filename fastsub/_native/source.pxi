cdef extern from "text/tokens.h" nogil:
    enum:
        FS_MAX_RUN

    ctypedef struct fs_vocabulary:
        uint8_t *bytes
        int64_t *offsets
        uint64_t *slots
        uint64_t mask
        int32_t n_words

    ctypedef struct fs_tokenizer:
        const uint8_t *text
        const uint8_t *token_start
        const uint8_t *token_end

    ctypedef struct fs_tokens:
        int32_t *tokens
        int64_t *offsets
        int n_lanes
        bint reads_surface

    fs_tokenizer fs_tokenize(const uint8_t *text, size_t length, int rules)
    bint fs_read_texts(fs_tokens *, const fs_tokenizer *texts, int n_texts)
    bint fs_set_surface_aside(fs_tokens *, int n_texts)


cdef enum:
    RUN_BYTES = 8192  # so that a run's ids stay in the nearest cache


cdef class Source:
    """Texts, from which any thread can read the tokens of a run."""

    cdef Py_ssize_t n_texts

    cdef int run_length(self) noexcept nogil:
        return 1

    cdef bint read(self, Py_ssize_t first, int n_texts, fs_tokens *out) noexcept nogil:
        """Up to `run_length` texts. False means that memory ran out."""
        return False

    def __len__(self):
        return self.n_texts


cdef class RawTexts(Source):
    """Texts as UTF-8, wherever it lies. FS_TEXT_SLACK bytes after each must be readable."""

    cdef readonly size_t n_bytes

    cdef fs_tokenizer open(self, Py_ssize_t index) noexcept nogil:
        return fs_tokenize(NULL, 0, 0)

    cdef int run_length(self) noexcept nogil:
        return min(<size_t>FS_MAX_RUN, 1 + RUN_BYTES * <size_t>self.n_texts // (1 + self.n_bytes))

    cdef void open_run(self, Py_ssize_t first, int n_texts, fs_tokenizer *texts) noexcept nogil:
        cdef int i
        for i in range(n_texts):
            texts[i] = self.open(first + i)

    cdef bint read(self, Py_ssize_t first, int n_texts, fs_tokens *out) noexcept nogil:
        cdef fs_tokenizer texts[FS_MAX_RUN]
        self.open_run(first, n_texts, texts)
        return fs_read_texts(out, texts, n_texts) and (
            not out.reads_surface or fs_set_surface_aside(out, n_texts)
        )
