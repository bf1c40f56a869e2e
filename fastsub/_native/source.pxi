cdef extern from "text/tokens.h" nogil:
    ctypedef struct fs_vocabulary:
        uint8_t *bytes
        int64_t *offsets
        uint64_t *slots
        uint64_t mask
        int32_t n_words

    ctypedef struct fs_tokens:
        const fs_vocabulary *expected
        fs_buffer byte_memory


cdef class Source:
    """Texts, from which any thread can read the tokens of one."""

    cdef Py_ssize_t n_texts

    cdef bint read(self, Py_ssize_t index, fs_tokens *out) noexcept nogil:
        """False means that memory ran out."""
        return False

    def __len__(self):
        return self.n_texts


cdef extern from "text/tokenizer.h" nogil:
    ctypedef struct fs_tokenizer:
        const uint8_t *text
        const uint8_t *token_start
        const uint8_t *token_end

    fs_tokenizer fs_tokenize(const uint8_t *text, size_t length, int rules)


cdef extern from "text/tokens.h" nogil:
    bint fs_cut_tokens(fs_tokens *, fs_tokenizer)


cdef class RawTexts(Source):
    """Texts as UTF-8, wherever it lies. FS_TEXT_SLACK bytes after each must be readable."""

    cdef readonly size_t n_bytes

    cdef fs_tokenizer open(self, Py_ssize_t index) noexcept nogil:
        return fs_tokenize(NULL, 0, 0)

    cdef bint read(self, Py_ssize_t index, fs_tokens *out) noexcept nogil:
        return fs_cut_tokens(out, self.open(index))
