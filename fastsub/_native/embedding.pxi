CBOW, SKIPGRAM, CWINDOW, STRUCTURED_SKIPGRAM = (
    <int>FS_CBOW, <int>FS_SKIPGRAM, <int>FS_CWINDOW, <int>FS_STRUCTURED_SKIPGRAM
)
RATE_LIMITS = np.dtype([("input", "f4"), ("output", "f4"), ("hot_place", "i4")])
PART = np.dtype([("row", "i4"), ("weight", "f4"), ("rate_limit", "f4")])
TALLY = np.dtype(
    [("loss", "f8"), ("n_pairs", "i8"), ("n_tokens", "i8"), ("n_dots", "i8"), ("n_rows", "i8")]
)


def build_alias(weights):
    cdef double[::1] scaled = weights / weights.mean()
    table = np.empty((len(scaled), 2), np.uint32)
    cdef uint32_t[:, ::1] columns = table
    fs_build_alias(&scaled[0], len(scaled), <fs_alias *>&columns[0, 0])
    return table


cdef class Embedding:
    """An `fs_embedding`, and the arrays that it points into."""

    cdef fs_embedding model
    cdef const fs_kernels *kernels
    cdef list arrays
    cdef uint8_t[:, ::1] workspaces

    def __init__(
        self, int isa, int architecture, float[:, ::1] inputs, outputs,
        const int32_t[::1] offsets, const int32_t[::1] ids, *, int dim, int window,
        int segment_size, int tile_size, int max_repeats, int n_draws, float draw_weight=1,
        uint64_t seed=0, int group_size=1, bint allows_bf16=False, int max_pending_steps=INT_MAX,
        clip_at=(np.inf, np.inf),
    ):
        self.kernels, self.arrays = fs_available_kernels(isa), [inputs, outputs, offsets, ids]
        self.workspaces = np.empty((0, 1), np.uint8)
        cdef fs_embedding *model = &self.model
        model.architecture = <fs_architecture>architecture
        cdef uint8_t[:, :, ::1] raw = outputs.view(np.uint8)
        model.input, model.output, model.offsets = &inputs[0, 0], &raw[0, 0, 0], &offsets[0]
        model.has_half_outputs = outputs.dtype == np.float16
        model.n_words, model.n_slots = outputs.shape[0], outputs.shape[1]
        model.dim, model.stride, model.window, model.seed = dim, outputs.shape[2], window, seed
        model.ids, model.n_ids, model.segment_size = &ids[0], len(ids), segment_size
        model.tile_size, model.max_repeats = tile_size, max_repeats
        model.group_size = group_size
        model.n_draws, model.draw_weight = n_draws, draw_weight
        model.allows_bf16, model.max_pending_steps = allows_bf16, max_pending_steps
        model.clip_source_at, model.clip_negative_at = clip_at

    def set_sampling(self, const uint32_t[:, ::1] types, const uint32_t[:, ::1] noise):
        self.arrays += types, noise
        self.model.types, self.model.n_types = <const fs_corpus_type *>&types[0, 0], len(types)
        self.model.noise = <const fs_alias *>&noise[0, 0]

    def set_limits(
        self, limits, const int32_t[::1] hot_words, int tiles_per_merge, float least_share=0
    ):
        """`limits` is an array of RATE_LIMITS."""
        cdef const uint8_t[::1] raw = limits.view(np.uint8)
        self.arrays += raw, hot_words
        self.workspaces = self.workspaces[:0]
        self.model.limits = <const fs_rate_limits *>&raw[0]
        self.model.tiles_per_merge, self.model.least_share = tiles_per_merge, least_share
        self.model.n_hot, self.model.hot_words = len(hot_words), &hot_words[0]

    def set_parts(self, parts, const int64_t[::1] offsets, float rate_scale):
        """`parts` is an array of PART."""
        cdef const uint8_t[::1] raw = parts.view(np.uint8)
        self.arrays += raw, offsets
        self.workspaces = self.workspaces[:0]
        self.model.parts, self.model.part_offsets = <const fs_part *>&raw[0], &offsets[0]
        self.model.part_rate_scale = rate_scale

    def set_before_update(self, uintptr_t function):
        self.model.before_update = <hook>function

    def start_rows(self, float score, int first, int last, int n_threads):
        # All inputs share a vector of length 1, which the outputs use as a bias.
        cdef float shared = 1 / np.sqrt(self.model.dim) if score else 0
        cdef uint16_t output = np.float16(score * shared).view(np.uint16)
        cdef int row
        for row in prange(first, last, nogil=True, num_threads=n_threads, schedule="static"):
            fs_start_rows(&self.model, shared, output, row, row + 1)

    cdef int make_workspaces(self, int n_threads) except -1:
        if len(self.workspaces) < n_threads:
            size = self.kernels.embedding_workspace(&self.model)
            self.workspaces = aligned_zeros((n_threads, size), np.uint8)
        return 0

    def train_segments(
        self, int epoch, const int64_t[::1] segments, const float[::1] rates, int n_threads,
        uint8_t[::1] stop=None,
    ):
        """`rates` has the learning rate before each segment, and after the last.

        Once `stop[0]` is set, no more segments are begun. Returns the tallies of those that were.
        """
        self.make_workspaces(n_threads)
        tally_array = np.zeros(len(segments), TALLY)
        cdef uint8_t[::1] raw = tally_array.view(np.uint8)
        cdef fs_tally *tallies = <fs_tally *>&raw[0]
        cdef uint8_t[:, ::1] workspaces = self.workspaces
        cdef int64_t n_taken = 0
        cdef int64_t *counter = &n_taken
        cdef uint8_t *flag = NULL if stop is None else &stop[0]
        cdef int64_t i = 0
        with nogil, parallel(num_threads=n_threads):
            while flag == NULL or not is_set(flag):
                i = take_next(counter)
                if i >= segments.shape[0]:
                    break
                tallies[i] = self.kernels.train_segment(
                    &self.model, &workspaces[threadid(), 0], epoch, segments[i], rates[i],
                    rates[i + 1],
                )
        return tally_array[:n_taken]

    def train_tile(self, const int32_t[::1] negatives, float rate):
        self.make_workspaces(1)
        cdef void *workspace = &self.workspaces[0, 0]
        cdef fs_tally tally
        with nogil:
            tally = self.kernels.train_tile(&self.model, workspace, &negatives[0], rate)
        return tally.loss
