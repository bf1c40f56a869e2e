from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uintptr_t


cdef extern from "inference/orthography.h" nogil:
    enum:
        FS_ORTHOGRAPHIC_BUCKETS, FS_ORTHOGRAPHIC_DIM, FS_ORTHOGRAPHIC_FEATURES

    void fs_orthographic_buckets(const uint8_t *, size_t length, uint8_t *scratch, int32_t *buckets)


cdef extern from "inference/tagger.h" nogil:
    ctypedef struct fs_kernels:
        pass

    ctypedef struct fs_tagger_network:
        const float *subspace
        const float *orthography
        const float *hidden
        const float *hidden_bias
        const float *tags
        const float *intercept
        float scale
        int dim, word_dim, window, n_units, unit_stride, n_tags, tag_stride

    ctypedef struct fs_tagger:
        fs_tagger_network network
        const fs_kernels *kernels
        fs_word_vectors vectors
        int rules
        size_t cache_bytes

    ctypedef struct fs_typed_token:
        const uint8_t *bytes
        uint32_t length

    ctypedef struct fs_sentences:
        fs_typed_token *tokens
        int32_t *tags

    ctypedef struct fs_tagger_worker:
        pass

    void fs_free_sentences(fs_sentences *)
    int64_t fs_add_sentence(const fs_tagger *, fs_sentences *, fs_tokenizer text)
    size_t fs_tagger_worker_size(const fs_tagger *)
    fs_tagger_worker *fs_start_tagger_worker(const fs_tagger *, void *memory)
    bint fs_tag_sentences(fs_tagger_worker *, fs_sentences *)


ORTHOGRAPHIC_BUCKETS, ORTHOGRAPHIC_DIM = FS_ORTHOGRAPHIC_BUCKETS, FS_ORTHOGRAPHIC_DIM

cdef enum:
    SHARES_A_THREAD = 8  # of a batch, so that none waits long for another


def orthographic_ids(list tokens):
    """A row for each token, with the bucket of each of its features."""
    cdef Texts texts = Texts([tokens], 0, checks_lists=False)
    cdef Buffer scratch = texts.token_buffer()
    cdef fs_tokenizer text = texts.open(0)
    ids = np.empty((len(tokens), FS_ORTHOGRAPHIC_FEATURES), np.int32)
    cdef int32_t *out = <int32_t *>address_of(ids)
    while fs_next_token(&text, scratch.data) >= 0:
        fs_orthographic_buckets(
            text.token_start, text.token_end - text.token_start, scratch.data, out
        )
        out += FS_ORTHOGRAPHIC_FEATURES
    return ids


cdef inline tuple shared_pair(list recent, token, label, int32_t tag):
    """New pairs would be most of the memory of a result, so one made lately serves again."""
    cdef uint64_t mixed = (<uintptr_t><PyObject *>token + tag) * 0x9E3779B97F4A7C15ULL
    cdef size_t place = (mixed >> 32) * len(recent) >> 32
    cdef tuple pair = recent[place]
    if pair is None or pair[0] is not token or pair[1] is not label:
        pair = recent[place] = (token, label)
    return pair


@cython.final
cdef class TaggedTexts:
    """A batch's tokens and their tags, in shares of consecutive texts."""

    cdef RawTexts texts
    cdef fs_sentences *shares
    cdef int64_t *lengths
    cdef Py_ssize_t n_shares

    def __cinit__(self, RawTexts texts, Py_ssize_t n_shares):
        self.shares = <fs_sentences *>calloc(n_shares, sizeof(fs_sentences))
        self.lengths = <int64_t *>calloc(texts.n_texts + 1, sizeof(int64_t))
        if self.shares == NULL or self.lengths == NULL:
            raise MemoryError
        self.texts, self.n_shares = texts, n_shares

    cdef inline Py_ssize_t first_of(self, Py_ssize_t share) noexcept nogil:
        return share * self.texts.n_texts // self.n_shares

    cdef bint tag_share(
        self, Py_ssize_t share, const fs_tagger *tagger, fs_tagger_worker *worker
    ) noexcept nogil:
        cdef fs_sentences sentences = self.shares[share]  # a copy, off other threads' cache lines
        cdef Py_ssize_t i
        cdef bint has_memory = True
        for i in range(self.first_of(share), self.first_of(share + 1)):
            self.lengths[i] = fs_add_sentence(tagger, &sentences, self.texts.open(i))
            has_memory &= self.lengths[i] >= 0
        has_memory = has_memory and fs_tag_sentences(worker, &sentences)
        self.shares[share] = sentences
        return has_memory

    def as_lists(self, list labels, bint with_tokens):
        """For each text, its tokens' labels, or else a (token, label) pair for each."""
        cdef TokenStrings strings = TokenStrings(self.texts.n_bytes if with_tokens else 0)
        cdef list lists = [], row, recent = [None] * <Py_ssize_t>(strings.mask + 1)
        cdef fs_sentences rest
        cdef Py_ssize_t share, i, j
        # Every 700th new list or pair would start a search for cycles, and these can hold none.
        cdef bint was_collecting = PyGC_Disable()
        try:
            for share in range(self.n_shares):
                rest = self.shares[share]
                for i in range(self.first_of(share), self.first_of(share + 1)):
                    for j in range(self.lengths[i] if with_tokens else 0):
                        strings.add(rest.tokens[j].bytes, rest.tokens[j].length)
                    row = strings.take_list() if with_tokens else [None] * self.lengths[i]
                    for j in range(self.lengths[i]):
                        with cython.boundscheck(True):
                            label = labels[rest.tags[j]]
                        if with_tokens:
                            label = shared_pair(recent, row[j], label, rest.tags[j])
                        row[j] = label
                    lists.append(row)
                    if row:
                        rest.tokens += len(row)
                        rest.tags += len(row)
        finally:
            if was_collecting:
                PyGC_Enable()
        return lists

    def __dealloc__(self):
        cdef Py_ssize_t share
        for share in range(self.n_shares):
            fs_free_sentences(self.shares + share)
        free(self.shares)
        free(self.lengths)


@cython.final
cdef class TaggerWorker:
    cdef fs_tagger_worker *state
    cdef object memory  # NumPy's, for its huge pages


@cython.final
cdef class Tagger:
    """The weights are laid out as `fs_tagger_network` has them. Threads may share one."""

    cdef fs_tagger tagger
    cdef tuple arrays
    cdef list idle  # workers, whose caches serve the next call

    def __init__(
        self, kernels, WordIndex index, int rules, size_t cache_bytes, *,
        const float[:, ::1] embeddings, Subwords subwords, float scale,
        const float[:, ::1] subspace, const float[:, ::1] orthography,
        const float[:, :, ::1] hidden, const float[::1] hidden_bias,
        const float[:, ::1] tags, const float[::1] intercept, int n_tags,
    ):
        self.arrays = (
            index, embeddings, subwords, subspace, orthography, hidden, hidden_bias, tags, intercept
        )
        self.idle = []
        self.tagger.kernels = <fs_kernels *>PyCapsule_GetPointer(kernels, "fs_kernels")
        self.tagger.vectors, self.tagger.rules = word_vectors(index, embeddings, subwords), rules
        self.tagger.cache_bytes = cache_bytes
        cdef fs_tagger_network *net = &self.tagger.network
        net.dim, net.scale = embeddings.shape[1], scale
        net.hidden, net.hidden_bias = &hidden[0, 0, 0], &hidden_bias[0]
        net.word_dim, net.window = hidden.shape[0], hidden.shape[1] // 2
        net.n_units, net.unit_stride = tags.shape[0], hidden.shape[2]
        net.tags, net.intercept = &tags[0, 0], &intercept[0]
        net.n_tags, net.tag_stride = n_tags, tags.shape[1]
        if subspace is not None:
            net.subspace = &subspace[0, 0]
        if orthography is not None:
            net.orthography = &orthography[0, 0]
            net.word_dim -= FS_ORTHOGRAPHIC_DIM

    cdef TaggerWorker take_worker(self):
        if self.idle:
            return self.idle.pop()
        cdef TaggerWorker worker = TaggerWorker.__new__(TaggerWorker)
        worker.memory = np.zeros(fs_tagger_worker_size(&self.tagger), np.uint8)
        worker.state = fs_start_tagger_worker(&self.tagger, address_of(worker.memory))
        return worker

    def free_caches(self):
        """All but one."""
        del self.idle[1:]

    def tag(self, RawTexts texts not None, int n_threads):
        cdef Py_ssize_t share, n_tagged = 0
        cdef Py_ssize_t n_shares = 1 if n_threads == 1 else n_threads * SHARES_A_THREAD
        cdef TaggedTexts tagged = TaggedTexts.__new__(TaggedTexts, texts, n_shares)
        cdef list workers = [self.take_worker() for _ in range(n_threads)]
        cdef Buffer memory = Buffer.__new__(Buffer)
        cdef fs_tagger_worker **states = <fs_tagger_worker **>memory.reserve(
            n_threads * sizeof(void *)
        )
        cdef int thread
        for thread in range(n_threads):
            states[thread] = (<TaggerWorker>workers[thread]).state
        with nogil:
            if n_threads == 1:
                n_tagged = tagged.tag_share(0, &self.tagger, states[0])
            else:
                for share in prange(n_shares, num_threads=n_threads, schedule="dynamic"):
                    n_tagged += tagged.tag_share(share, &self.tagger, states[threadid()])
        if n_tagged < n_shares:
            raise MemoryError
        self.idle += workers
        return tagged
