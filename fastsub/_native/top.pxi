cdef extern from "inference/top.h" nogil:
    int fs_top(const double *probabilities, int n, int k, double threshold, int32_t *best)


@cython.final
cdef class TextRange(RawTexts):
    """Up to `size` of some texts, from `start` on. Its `n_bytes` is its share of theirs."""

    cdef RawTexts whole
    cdef Py_ssize_t start

    def __init__(self, RawTexts whole not None, Py_ssize_t start, Py_ssize_t size):
        if not (0 <= start < whole.n_texts and size > 0):
            raise IndexError(f"there are no {size} texts from {start} on")
        self.whole, self.start = whole, start
        self.n_texts = min(size, whole.n_texts - start)
        self.n_bytes = whole.n_bytes * self.n_texts // whole.n_texts

    cdef fs_tokenizer open(self, Py_ssize_t index) noexcept nogil:
        return self.whole.open(self.start + index)


def select_top(
    const double[:, ::1] rows, double threshold, int32_t[:, ::1] best, double[:, ::1] probabilities
):
    """Fills a row of `best` and of `probabilities` from each of `rows`, padded with -1 and 0."""
    cdef Py_ssize_t i
    cdef int j, n_found, k = best.shape[1]
    with nogil:
        for i in range(rows.shape[0]):
            n_found = fs_top(&rows[i, 0], rows.shape[1], k, threshold, &best[i, 0])
            for j in range(n_found):
                probabilities[i, j] = rows[i, best[i, j]]
            for j in range(n_found, k):
                best[i, j], probabilities[i, j] = -1, 0


def label_pairs(
    const int32_t[:, ::1] best, const double[:, ::1] probabilities, object[::1] classes
):
    """What `select_top` filled, as a list of (class, probability) for each row."""
    cdef Py_ssize_t i, j
    cdef list pairs, rows = []
    cdef bint was_collecting = PyGC_Disable()  # as in `Texts.tokens`
    try:
        for i in range(best.shape[0]):
            pairs = []
            for j in range(best.shape[1]):
                if best[i, j] < 0:
                    break
                pairs.append((classes[best[i, j]], probabilities[i, j]))
            rows.append(pairs)
    finally:
        if was_collecting:
            PyGC_Enable()
    return rows
