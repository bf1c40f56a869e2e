cdef extern from "text/tokens.h" nogil:
    enum:
        FS_MAX_RUN, FS_TOKEN_LIST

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
        int rules

    ctypedef struct fs_tokens:
        int32_t *tokens
        int64_t *offsets
        int n_lanes
        bint reads_surface

    fs_tokenizer fs_tokenize(const uint8_t *text, size_t length, int rules)
    bint fs_read_texts(fs_tokens *, const fs_tokenizer *texts, int n_texts)
    bint fs_set_surface_aside(fs_tokens *, int n_texts)


cdef extern from "inference/pass.h" nogil:
    ctypedef struct fs_input:
        fs_tokenizer text
        const fs_vocabulary *words
        const int32_t *ids
        const int32_t *ids_end


cdef enum:
    RUN_BYTES = 8192  # so that a run's ids stay in the nearest cache
    TURN_BYTES = 32768
    ANY_RULES = -1  # ids need none


cdef class Source:
    """Texts that any thread can read: as inputs for prediction, or as runs of tokens."""

    cdef Py_ssize_t n_texts
    cdef readonly size_t n_bytes

    cdef void open_input(self, Py_ssize_t index, fs_input *out) noexcept nogil:
        pass

    cdef int first_rules(self) noexcept:
        return ANY_RULES

    cdef int turn_length(self) noexcept:
        """The texts that a thread predicts before it takes more."""
        return min(<size_t>FS_MAX_RUN, 1 + TURN_BYTES * <size_t>self.n_texts // (1 + self.n_bytes))

    cdef int run_length(self) noexcept nogil:
        return 1

    cdef bint read(self, Py_ssize_t first, int n_texts, fs_tokens *out) noexcept nogil:
        """Up to `run_length` texts. False means that memory ran out."""
        return False

    def __len__(self):
        return self.n_texts


cdef class RawTexts(Source):
    """Texts as UTF-8, wherever it lies. FS_TEXT_SLACK bytes after each must be readable."""

    cdef fs_tokenizer open(self, Py_ssize_t index) noexcept nogil:
        return fs_tokenize(NULL, 0, 0)

    cdef void open_input(self, Py_ssize_t index, fs_input *out) noexcept nogil:
        out.text, out.words = self.open(index), NULL

    cdef int first_rules(self) noexcept:
        return self.open(0).rules & ~FS_TOKEN_LIST if self.n_texts else ANY_RULES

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
