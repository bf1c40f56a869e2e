cdef extern from "text/word_vectors.h" nogil:
    ctypedef struct fs_word_vectors:
        fs_vocabulary words
        const float *matrix
        int dim
        const fs_subwords *subwords

    void fs_mean_vectors(
        const fs_word_vectors *, const fs_word_vectors *joined, fs_tokens *, int n_texts, double *,
        float *means,
    )


cdef fs_word_vectors word_vectors(WordIndex index, const float[:, ::1] matrix, Subwords subwords):
    cdef const fs_subwords *ngrams = NULL if subwords is None else &subwords.subwords
    return fs_word_vectors(index.words, &matrix[0, 0], matrix.shape[1], ngrams)


def mean_vectors(
    Source texts, WordIndex index, const float[:, ::1] matrix, Subwords subwords, joined
):
    """For each text, the mean of the vectors that its tokens have.

    `joined` is None, or the index and the matrix of words that several characters may spell.
    """
    whole_index, whole_matrix = joined or (index, matrix)
    cdef fs_word_vectors whole = word_vectors(whole_index, whole_matrix, None)
    cdef const fs_word_vectors *longer = &whole if joined else NULL
    cdef fs_word_vectors vectors = word_vectors(index, matrix, subwords)
    mean_array = np.empty((texts.n_texts, vectors.dim), np.float32)
    cdef float[:, ::1] means = mean_array
    cdef double[::1] total = np.empty(vectors.dim)
    cdef fs_tokens run
    cdef Py_ssize_t n, first = 0
    memset(&run, 0, sizeof(run))
    with nogil:
        while (n := min(texts.run_length(), texts.n_texts - first)) > 0:
            if not texts.read(first, n, &run):
                break
            fs_mean_vectors(&vectors, longer, &run, n, &total[0], &means[first, 0])
            first += n
        fs_free_tokens(&run)
    if first < texts.n_texts:
        raise MemoryError
    return mean_array
