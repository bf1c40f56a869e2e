SVM_WIDTHS = 1, 4, 8, FS_SVM_GROUP
SVM_STAGES = {
    "count": FS_SVM_COUNT, "weigh": FS_SVM_WEIGH, "measure": FS_SVM_MEASURE,
    "descend": FS_SVM_DESCEND,
}


cdef class Machines:
    """An `fs_svm`, and the arrays that it points into.

    Each shard has a copy of the weights: the terms' rows, the n-grams' rows, and then the biases.
    Threads may run different shards at once, on different texts.
    """

    cdef fs_svm svm
    cdef const fs_kernels *kernels
    cdef list arrays
    cdef int32_t[:, ::1] uses
    cdef readonly list weights

    def __init__(self, int isa, problem, int first_machine, int width):
        cdef int n_shards = problem.n_shards
        cdef const float[:, ::1] scales = problem.scales
        cdef const float[::1] costs = problem.costs
        cdef float[:, :, ::1] state = np.zeros((2, len(costs), width), np.float32)
        n_terms, n_ngrams = len(problem.term_counts.idf), len(problem.ngram_counts.idf)
        shape = (1 + n_terms) + (1 + n_ngrams) + 1, width
        cdef float[:, ::1] gains = aligned_zeros(shape, np.float32)
        self.weights = [aligned_zeros(shape, np.float32) for _ in range(n_shards)]
        self.uses = np.zeros((n_shards, 1 + n_ngrams), np.int32)
        self.kernels, self.arrays = fs_available_kernels(isa), [problem, state, gains]
        cdef fs_svm *svm = &self.svm
        svm.group_ngrams = as_lists(problem.group_ngrams)
        svm.scales, svm.costs, svm.width = &scales[0, 0], &costs[0], width
        svm.targets, svm.first_machine = as_targets(problem.targets, False), first_machine
        svm.duals, svm.curvatures = &state[0, 0, 0], &state[1, 0, 0]
        svm.term_block = as_block(problem.term_counts, &gains[0, 0])
        svm.ngram_block = as_block(problem.ngram_counts, &gains[1 + svm.term_block.n_features, 0])
        svm.bias_gain = 1.0 / n_shards

    def run(
        self, stage, int shard, const int64_t[::1] texts, terms, ngram_groups,
        const float[::1] shares,
    ):
        """The last three have an entry for each of `texts`."""
        cdef fs_svm_stage which = SVM_STAGES[stage]
        cdef float[:, ::1] weights = self.weights[shard]
        cdef fs_svm svm = self.svm
        svm.terms, svm.ngram_groups = as_lists(terms), as_lists(ngram_groups)
        svm.shares, svm.uses = &shares[0], &self.uses[shard, 0]
        svm.term_block.weights, svm.bias = &weights[0, 0], &weights[len(weights) - 1, 0]
        svm.ngram_block.weights = &weights[1 + svm.term_block.n_features, 0]
        with nogil:
            self.kernels.svm_stage(&svm, which, &texts[0], len(texts))


cdef fs_svm_block as_block(frequencies, float *gains):
    cdef const float[::1] counts = frequencies.counts, idf = frequencies.idf
    return fs_svm_block(NULL, gains, &counts[0], &idf[0], len(idf))
