LOW_RANK_STRIP = FS_LOW_RANK_STRIP


cdef class LowRankTrainer:
    """An `fs_low_rank`, which moves the three arrays of rows. One thread may use it at a time."""

    cdef fs_low_rank model
    cdef const fs_kernels *kernels
    cdef tuple arrays

    def __init__(
        self, int isa, float[:, ::1] term_rows, float[:, ::1] group_rows, float[:, ::1] class_rows,
        *, int n_classes, int n_words, group_ngrams, targets, const float[::1] text_weights,
        const float[::1] kept_shares, settings,
    ):
        cdef int width = class_rows.shape[1]
        cdef float[::1] floats = aligned_zeros(4 * width + len(class_rows), np.float32)
        self.kernels = fs_available_kernels(isa)
        self.arrays = (
            term_rows, group_rows, class_rows, group_ngrams, targets, text_weights, kept_shares,
            floats,
        )
        cdef fs_low_rank *model = &self.model
        model.term_rows, model.group_rows = &term_rows[0, 0], &group_rows[0, 0]
        model.class_rows, model.floats = &class_rows[0, 0], &floats[0]
        model.width, model.n_classes, model.n_words = width, n_classes, n_words
        model.group_ngrams, model.targets = as_lists(group_ngrams), as_targets(targets, False)
        model.text_weights, model.kept_shares = &text_weights[0], &kept_shares[0]
        model.margin, model.class_rate, model.damping, model.term_value, model.word_value = settings

    def run(
        self, const int64_t[::1] texts, terms, ngram_groups, const float[::1] rates, uint64_t key
    ):
        """Takes a step on each text. The lists and `rates` have an entry for each."""
        cdef fs_low_rank model = self.model
        model.terms, model.ngram_groups = as_lists(terms), as_lists(ngram_groups)
        cdef uintptr_t[::1] pointers = np.empty(most_rows(&model, len(texts)), np.uintp)
        model.pointers = <float **>&pointers[0]
        with nogil:
            self.kernels.low_rank_steps(&model, &texts[0], len(texts), &rates[0], key)


cdef int64_t most_rows(const fs_low_rank *model, int64_t n_texts) noexcept:
    cdef int64_t i, at, n, most = 0
    cdef const int64_t *ends
    with nogil:
        for i in range(n_texts):
            n = model.terms.offsets[i + 1] - model.terms.offsets[i]
            for at in range(model.ngram_groups.offsets[i], model.ngram_groups.offsets[i + 1]):
                ends = model.group_ngrams.offsets + min(model.ngram_groups.ids[at], model.n_words)
                n += 1 + (ends[1] - ends[0] if model.ngram_groups.ids[at] < model.n_words else 1)
            most = max(most, n)
    return most + 1
