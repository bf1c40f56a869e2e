cdef class Messages:
    """An `fs_nlse`, and the arrays that it points into. Threads may share one.

    Weights come as `subspace` and `classes`, laid out as in `fs_nlse_weights`.
    """

    cdef fs_nlse data
    cdef const fs_kernels *kernels
    cdef tuple arrays

    def __init__(
        self, int isa, const float[:, ::1] embeddings, const int32_t[::1] ids,
        const int64_t[::1] offsets, targets=None, const float[::1] weights=None,
        const float[::1] pool_scales=None, bint has_bias=False, int32_t first_trained=0,
        bint has_sigmoids=False,
    ):
        self.kernels = fs_available_kernels(isa)
        self.arrays = embeddings, ids, offsets, targets, weights, pool_scales
        cdef fs_nlse *data = &self.data
        cdef Py_ssize_t i
        data.embeddings, data.dim = &embeddings[0, 0], embeddings.shape[1]
        data.bias_input, data.first_trained = has_bias, first_trained
        data.ids, data.offsets = &ids[0], &offsets[0]
        for i in range(len(offsets) - 1):
            data.longest_message = max(data.longest_message, offsets[i + 1] - offsets[i])
        if targets is not None:
            data.targets = as_targets(targets, has_sigmoids)
        if weights is not None:
            data.weights = &weights[0]
        if pool_scales is not None:
            data.pool_scales = &pool_scales[0]

    cdef fs_nlse shaped_for(self, float[:, ::1] subspace, float[:, ::1] classes) noexcept:
        cdef fs_nlse data = self.data
        data.n_hidden, data.stride = subspace.shape[0], subspace.shape[1]
        data.n_classes = classes.shape[0]
        return data

    def forward(
        self, float[:, ::1] subspace, float[:, ::1] classes, const int64_t[::1] messages,
        float[:, ::1] out,
    ):
        cdef fs_nlse data = self.shaped_for(subspace, classes)
        cdef uint8_t[::1] workspace = aligned_zeros(self.kernels.nlse_workspace(&data), np.uint8)
        cdef fs_nlse_weights model = fs_nlse_weights(&subspace[0, 0], &classes[0, 0], NULL)
        cdef Py_ssize_t i
        with nogil:
            for i in range(len(messages)):
                self.kernels.nlse_forward(&data, &workspace[0], model, messages[i], &out[i, 0])

    def backward(
        self, float[:, ::1] subspace, float[:, ::1] classes, const int64_t[::1] messages,
        float step, float[:, ::1] target_subspace, float[:, ::1] target_classes,
        float[:, ::1] target_embeddings=None,
    ):
        """Adds `step` times each message's gradient to the targets, and returns the summed loss.

        With the model as its own target, this is stochastic gradient descent.
        """
        cdef fs_nlse data = self.shaped_for(subspace, classes)
        cdef uint8_t[::1] workspace = aligned_zeros(self.kernels.nlse_workspace(&data), np.uint8)
        cdef fs_nlse_weights model = fs_nlse_weights(&subspace[0, 0], &classes[0, 0], NULL)
        cdef fs_nlse_weights target = fs_nlse_weights(
            &target_subspace[0, 0], &target_classes[0, 0], NULL
        )
        if target_embeddings is not None:
            target.embeddings = &target_embeddings[0, 0]
        cdef double loss = 0
        cdef Py_ssize_t i
        with nogil:
            for i in range(len(messages)):
                loss += self.kernels.nlse_backward(
                    &data, &workspace[0], model, messages[i], step, target
                )
        return loss
