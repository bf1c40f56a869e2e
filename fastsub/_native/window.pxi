cdef class WindowTrainer:
    """An `fs_window` and its optimizer, which moves `weights`. One thread may use it at a time."""

    cdef fs_window data
    cdef fs_adamw adamw
    cdef const fs_kernels *kernels
    cdef uint8_t[::1] workspace
    cdef tuple arrays

    def __init__(
        self, int isa, float[::1] weights, *, const float[:, ::1] embeddings, words, targets,
        bint has_sigmoids, int n_classes, const float[::1] text_weights, int n_units,
        int batch_size, float word_dropout, float unit_dropout, float decay,
    ):
        cdef float[:, ::1] state = aligned_zeros((3, len(weights)), np.float32)
        self.kernels = fs_available_kernels(isa)
        self.arrays = weights, embeddings, words, targets, text_weights, state
        cdef fs_window *data = &self.data
        data.embeddings, data.weights = &embeddings[0, 0], &text_weights[0]
        data.n_words, data.dim = embeddings.shape[0], embeddings.shape[1]
        data.words, data.targets = as_lists(words), as_targets(targets, has_sigmoids)
        data.n_classes, data.n_units, data.batch_size = n_classes, n_units, batch_size
        data.max_tokens = np.sort(words.lengths)[::-1][:batch_size].sum()
        data.word_dropout, data.unit_dropout = word_dropout, unit_dropout
        self.workspace = aligned_zeros(self.kernels.window_workspace(data), np.uint8)
        self.adamw = fs_adamw(
            &weights[0], &state[0, 0], &state[1, 0], &state[2, 0], len(weights), 0, decay
        )

    def step(self, const int64_t[::1] batch, float rate, uint64_t key):
        """Trains on up to `batch_size` distinct texts, and returns their summed weighted loss."""
        cdef fs_adamw *adamw = &self.adamw
        cdef double loss
        with nogil:
            loss = self.kernels.window_gradient(
                &self.data, &self.workspace[0], adamw.weights, &batch[0], len(batch), key,
                adamw.gradient,
            )
            self.kernels.adamw_step(adamw, rate)
        return loss
