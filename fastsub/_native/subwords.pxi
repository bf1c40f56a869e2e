cdef extern from "text/subwords.h" nogil:
    ctypedef struct fs_ngram_lengths:
        int shortest
        int longest

    ctypedef struct fs_subwords:
        fs_ngram_lengths lengths
        const float *matrix
        int64_t n_rows
        int dim
        const uint32_t *hashes
        const int32_t *rows
        const int64_t *starts
        int shift

    size_t fs_most_ngrams(fs_ngram_lengths, size_t length)
    size_t fs_hash_ngrams(fs_ngram_lengths, const uint8_t *word, size_t length, uint32_t *hashes)
    int64_t fs_subword_vector(const fs_subwords *, const uint8_t *word, size_t length, float *out)


def ngram_hashes(const uint8_t[::1] utf8, const int64_t[::1] offsets, int shortest, int longest):
    cdef fs_ngram_lengths lengths = fs_ngram_lengths(shortest, longest)
    cdef Py_ssize_t i, n_words = len(offsets) - 1
    cdef size_t room = fs_most_ngrams(lengths, offsets[n_words] + 2 * n_words)
    hash_array, start_array = np.empty(room + 1, np.uint32), np.zeros(n_words + 1, np.int64)
    cdef uint32_t[::1] hashes = hash_array
    cdef int64_t[::1] starts = start_array
    with nogil:
        for i in range(n_words):
            starts[i + 1] = starts[i] + fs_hash_ngrams(
                lengths, &utf8[offsets[i]], offsets[i + 1] - offsets[i], &hashes[starts[i]]
            )
    return hash_array[: starts[n_words]].copy(), start_array


@cython.final
cdef class Subwords:
    cdef fs_subwords subwords
    cdef object arrays

    def __init__(
        self, int shortest, int longest, const float[:, ::1] matrix, const uint32_t[::1] hashes,
        const int32_t[::1] rows,
    ):
        cdef fs_subwords *packed = &self.subwords
        packed.lengths, packed.matrix = fs_ngram_lengths(shortest, longest), &matrix[0, 0]
        packed.n_rows, packed.dim = matrix.shape[0], matrix.shape[1]
        cdef int64_t[::1] starts = None
        cdef Py_ssize_t i
        if hashes is not None:
            # Hashes are spread evenly, so their first bits leave two to four to search.
            n_bits = max(int(len(hashes)).bit_length() - 2, 1)
            packed.shift, starts = 32 - n_bits, np.zeros(2**n_bits + 1, np.int64)
            for i in range(len(hashes)):
                starts[(hashes[i] >> packed.shift) + 1] += 1
            for i in range(1, len(starts)):
                starts[i] += starts[i - 1]
            packed.hashes, packed.rows, packed.starts = &hashes[0], &rows[0], &starts[0]
        self.arrays = matrix, hashes, rows, starts

    def vectors(self, const uint8_t[::1] utf8, const int64_t[::1] offsets):
        """Returns each word's vector, and how many known n-grams it is the mean of."""
        vector_array = np.empty((len(offsets) - 1, self.subwords.dim), np.float32)
        count_array = np.empty(len(offsets) - 1, np.int64)
        cdef float[:, ::1] vectors = vector_array
        cdef int64_t[::1] counts = count_array
        cdef Py_ssize_t i
        with nogil:
            for i in range(counts.shape[0]):
                counts[i] = fs_subword_vector(
                    &self.subwords, &utf8[offsets[i]], offsets[i + 1] - offsets[i], &vectors[i, 0]
                )
        return vector_array, count_array
