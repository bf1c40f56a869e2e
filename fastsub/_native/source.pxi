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
