cdef class WindowTrainer:
    """An `fs_window` and its optimizer, which moves `weights`. One thread may use it at a time."""

    cdef fs_window data
    cdef fs_adamw adamw
    cdef const fs_kernels *kernels
    cdef uint8_t[::1] workspace
    cdef tuple arrays, texts

    def __init__(
        self, int isa, float[::1] weights, *, const float[:, ::1] embeddings, lengths,
        int n_classes, int n_units, int batch_size, float word_dropout, float unit_dropout,
        float decay,
    ):
        """`lengths` are those of all the texts that it may be given."""
        cdef float[:, ::1] state = aligned_zeros((3, len(weights)), np.float32)
        self.kernels = fs_available_kernels(isa)
        self.arrays = weights, embeddings, state
        cdef fs_window *data = &self.data
        data.embeddings = &embeddings[0, 0]
        data.n_words, data.dim = embeddings.shape[0], embeddings.shape[1]
        data.n_classes, data.n_units, data.batch_size = n_classes, n_units, batch_size
        data.max_tokens = np.sort(lengths)[::-1][:batch_size].sum()
        data.word_dropout, data.unit_dropout = word_dropout, unit_dropout
        self.workspace = aligned_zeros(self.kernels.window_workspace(data), np.uint8)
        self.adamw = fs_adamw(
            &weights[0], &state[0, 0], &state[1, 0], &state[2, 0], len(weights), 0, decay
        )

    def load(self, words, targets, bint has_sigmoids, const float[::1] text_weights):
        """Sets the texts that the next batches are drawn from."""
        self.texts = words, targets, text_weights
        self.data.words, self.data.targets = as_lists(words), as_targets(targets, has_sigmoids)
        self.data.weights = &text_weights[0]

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
