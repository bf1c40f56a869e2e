cdef extern from "text/vocabulary.h" nogil:
    enum:
        FS_WORD_SLACK

    uint64_t fs_hash(const uint8_t *word, size_t length)
    int32_t fs_find_word(const fs_vocabulary *, const uint8_t *word, size_t length)
    int32_t fs_index_words(const fs_vocabulary *)


WORD_SLACK = FS_WORD_SLACK


def decode_words(const uint8_t[::1] utf8, const int64_t[::1] offsets):
    return [
        PyUnicode_DecodeUTF8(<char *>&utf8[offsets[i]], offsets[i + 1] - offsets[i], NULL)
        for i in range(len(offsets) - 1)
    ]


def hash_words(const uint8_t[::1] utf8, const int64_t[::1] offsets, const int64_t[::1] ids):
    found = np.empty(len(ids), np.uint64)
    cdef uint64_t[::1] hashes = found
    cdef Py_ssize_t i
    for i in range(len(ids)):
        hashes[i] = fs_hash(&utf8[offsets[ids[i]]], offsets[ids[i] + 1] - offsets[ids[i]])
    return found


cdef class WordIndex:
    cdef fs_vocabulary words
    cdef object arrays

    def __init__(
        self, const uint8_t[::1] utf8, const int64_t[::1] offsets, const uint64_t[::1] slots
    ):
        self.arrays = utf8, offsets, slots
        self.words = fs_vocabulary(
            <uint8_t *>&utf8[0], <int64_t *>&offsets[0], <uint64_t *>&slots[0],
            len(slots) - 1, len(offsets) - 1,
        )

    def fill_slots(self):
        """Returns the id of the first word that repeats an earlier one, or -1."""
        return fs_index_words(&self.words)

    def find(self, word):
        cdef bytes padded = word.encode("utf-8", "surrogatepass") + bytes(FS_WORD_SLACK)
        return fs_find_word(&self.words, padded, len(padded) - FS_WORD_SLACK)

    def find_all(self, const uint8_t[::1] utf8, const int64_t[::1] offsets):
        found = np.empty(len(offsets) - 1, np.int32)
        cdef int32_t[::1] ids = found
        cdef Py_ssize_t i
        for i in range(len(ids)):
            ids[i] = fs_find_word(&self.words, &utf8[offsets[i]], offsets[i + 1] - offsets[i])
        return found
