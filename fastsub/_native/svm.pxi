SVM_WIDTHS = 1, 4, 8, FS_SVM_GROUP
SVM_STAGES = {
    "count": FS_SVM_COUNT, "weigh": FS_SVM_WEIGH, "measure": FS_SVM_MEASURE,
    "descend": FS_SVM_DESCEND,
}


cdef class Machines:
    """An `fs_svm`, and the arrays that it points into. One thread may use it at a time."""

    cdef fs_svm svm
    cdef const fs_kernels *kernels
    cdef list arrays
    cdef readonly object term_weights, ngram_weights, bias

    def __init__(self, int isa, problem, targets, int first_machine, int width):
        cdef const float[:, ::1] scales = problem.scales
        cdef const float[::1] costs = problem.costs
        cdef float[:, :, ::1] state = np.zeros((2, len(costs), width), np.float32)
        cdef int32_t[::1] uses = np.zeros(1 + len(problem.ngram_counts.idf), np.int32)
        self.bias = np.zeros(width, np.float32)
        cdef float[::1] bias = self.bias
        self.kernels, self.arrays = fs_available_kernels(isa), [problem, targets, state, uses]
        cdef fs_svm *svm = &self.svm
        svm.terms, svm.ngram_groups = as_lists(problem.terms), as_lists(problem.ngram_groups)
        svm.group_ngrams = as_lists(problem.group_ngrams)
        svm.scales, svm.costs = &scales[0, 0], &costs[0]
        svm.targets, svm.first_machine = as_targets(targets, False), first_machine
        svm.width, svm.bias, svm.uses = width, &bias[0], &uses[0]
        svm.duals, svm.curvatures = &state[0, 0, 0], &state[1, 0, 0]
        self.term_weights = start_block(&svm.term_block, problem.term_counts, width)
        self.ngram_weights = start_block(&svm.ngram_block, problem.ngram_counts, width)

    def run(self, stage, const int64_t[::1] texts, const float[::1] shares):
        cdef fs_svm_stage which = SVM_STAGES[stage]
        self.svm.shares = &shares[0]
        with nogil:
            self.kernels.svm_stage(&self.svm, which, &texts[0], len(texts))


cdef start_block(fs_svm_block *block, frequencies, int width):
    """Returns a view of the weights, which keeps the rows alive."""
    cdef const float[::1] counts = frequencies.counts, idf = frequencies.idf
    array = aligned_zeros((1 + len(idf), 2, width), np.float32)
    cdef float[:, :, ::1] rows = array
    block[0] = fs_svm_block(&rows[0, 0, 0], &counts[0], &idf[0], len(idf))
    return array[:, 0]
