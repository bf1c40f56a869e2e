cdef extern from "text/features.h" nogil:
    enum:
        FS_MAX_KEYS, FS_KEY_ID_BITS, FS_NUL_IS_SPACE

    ctypedef enum fs_feature_kind:
        FS_WORDS, FS_TERMS, FS_CHAR_NGRAMS, FS_FASTTEXT

    ctypedef struct fs_key_group:
        pass

    ctypedef struct fs_keys:
        fs_key_group *groups
        uint32_t n_groups
        int32_t n_keys, capacity

    ctypedef struct fs_fasttext_rules:
        int word_ngrams, minn, maxn
        int32_t n_buckets, n_labels

    ctypedef struct fs_features:
        fs_feature_kind kind
        fs_vocabulary words
        const uint8_t *scopes
        fs_keys keys
        bint reads_surface
        fs_fasttext_rules fasttext

    ctypedef struct fs_feature_list:
        int32_t *ids
        int64_t n_ids
        int64_t *offsets
        bint wants_places

    uint32_t fs_key_groups_for(int32_t capacity)
    void fs_prefetch_key(const fs_keys *, uint64_t key)
    int32_t fs_key_id(fs_keys *, uint64_t key)
    bint fs_recall_tokens(fs_tokens *, const fs_vocabulary *, const int32_t *ids, int64_t n_ids)
    bint fs_find_features(fs_features *, fs_tokens *, int n_texts, fs_feature_list *)
    void fs_prepare_fasttext(fs_features *)
    bint fs_sum_subwords(fs_features *, float *rows, int width)
    void fs_free_feature_list(fs_feature_list *)
    void fs_free_tokens(fs_tokens *)


cdef extern from "text/evidence.h" nogil:
    ctypedef struct fs_evidence_rule:
        bint any_token_counts, by_share
        double brevity_cost, unknown_cost

    ctypedef struct fs_word_counts:
        double n_words, n_unknown

    double fs_evidence(
        const fs_features *, const fs_tokens *, const fs_feature_list *, int text,
        fs_evidence_rule, fs_word_counts *,
    )


cdef extern from "text/surface.h":
    enum:
        FS_SURFACE_MARK


FEATURE_KINDS = {
    "words": FS_WORDS, "terms": FS_TERMS, "char n-grams": FS_CHAR_NGRAMS, "fasttext": FS_FASTTEXT
}
NUL_IS_SPACE, SURFACE_MARK = FS_NUL_IS_SPACE, FS_SURFACE_MARK

cdef enum:
    KEYS_AHEAD = 16


cdef make_keys(fs_keys *keys, int32_t capacity):
    """Returns the memory of its groups, each on a cache line: their high halves, and their low."""
    cdef uint32_t n_groups = fs_key_groups_for(capacity)
    cdef size_t size = sizeof(fs_key_group)
    memory = np.zeros((n_groups + 1) * size, np.uint8)
    groups = memory[-<size_t>address_of(memory) % size :][: n_groups * size]
    keys[0] = fs_keys(<fs_key_group *>address_of(groups), n_groups, 0, capacity)
    return groups.view(np.uint32).reshape(n_groups, 2, -1)


@cython.final
cdef class TokenizedTexts(Source):
    """Some `rows` of a data set, whose tokens are ids of `index`."""

    cdef WordIndex index
    cdef const int32_t[::1] ids
    cdef const int64_t[::1] offsets, rows

    def __init__(self, index, ids, offsets, rows):
        self.index, self.ids, self.offsets, self.rows = index, ids, offsets, rows
        self.n_texts = len(rows)

    cdef void open_input(self, Py_ssize_t index, fs_input *out) noexcept nogil:
        cdef const int64_t *span = &self.offsets[self.rows[index]]
        out.text, out.words = fs_tokenize(NULL, 0, 0), &self.index.words
        out.ids, out.ids_end = &self.ids[span[0]], &self.ids[span[1]]

    cdef bint read(self, Py_ssize_t first, int n_texts, fs_tokens *out) noexcept nogil:
        cdef const int64_t *span = &self.offsets[self.rows[first]]
        cdef const int32_t *ids = &self.ids[span[0]]
        return (
            fs_recall_tokens(out, &self.index.words, ids, span[1] - span[0])
            and fs_set_surface_aside(out, 1)
        )


@cython.final
cdef class Features:
    """With `room`, it learns that many more keys as it meets them, so threads may not share it."""

    cdef fs_features features
    cdef object arrays, slots

    def __init__(
        self, kind, WordIndex index, const uint8_t[::1] scopes, const uint64_t[::1] keys,
        Py_ssize_t room=0, fasttext=None, bint reads_surface=False,
    ):
        cdef Py_ssize_t i, capacity = len(keys) + room
        if capacity > FS_MAX_KEYS or (scopes is not None and len(scopes) != index.words.n_words):
            raise ValueError("its features are damaged")
        self.arrays = index, scopes
        self.slots = make_keys(&self.features.keys, capacity)
        self.features.kind, self.features.words = FEATURE_KINDS[kind], index.words
        self.features.reads_surface = reads_surface
        if scopes is not None:
            self.features.scopes = &scopes[0]
        for i in range(len(keys)):
            fs_prefetch_key(&self.features.keys, keys[min(i + KEYS_AHEAD, len(keys) - 1)])
            if fs_key_id(&self.features.keys, keys[i]) != i:
                raise ValueError("its features are damaged")
        cdef fs_fasttext_rules *rules = &self.features.fasttext
        if self.features.kind == FS_FASTTEXT:
            rules.word_ngrams, rules.minn, rules.maxn, rules.n_buckets, rules.n_labels = fasttext
            fs_prepare_fasttext(&self.features)

    def sum_subwords(self, float[:, ::1] rows):
        """Adds the rows of each word's character n-grams to its own, in a table of fastText's."""
        if not fs_sum_subwords(&self.features, &rows[1, 0], rows.shape[1]):
            raise MemoryError

    def keys(self):
        """In the order of their ids."""
        high, low = self.slots[:, 0], self.slots[:, 1]
        used = high[low != 0].astype(np.uint64) << np.uint64(32) | low[low != 0]
        keys = np.empty_like(used)
        keys[(used & np.uint64(FS_MAX_KEYS)) - np.uint64(1)] = used >> np.uint64(FS_KEY_ID_BITS)
        return keys

    def encode(self, Source texts, bint places=False, double[:, ::1] evidence=None, rule=None):
        """Returns each text's ids, or else their tokens' places, end to end; and offsets.

        It fills in any `evidence`, which has a row for each text, by that `rule`: what
        `fs_evidence` gives, and its two counts.
        """
        cdef fs_evidence_rule how = rule._asdict() if rule else fs_evidence_rule(0, 0, 0, 0)
        cdef fs_word_counts counts
        offset_array = np.zeros(texts.n_texts + 1, np.int64)
        cdef int64_t[::1] offsets = offset_array
        cdef Buffer memory = Buffer.__new__(Buffer)
        cdef int32_t *out = <int32_t *>memory.reserve(0)
        cdef fs_tokens run
        cdef fs_feature_list found
        cdef Py_ssize_t i, n, first = 0
        memset(&run, 0, sizeof(run))
        memset(&found, 0, sizeof(found))
        found.wants_places, run.reads_surface = places, self.features.reads_surface
        with nogil:
            while (n := min(texts.run_length(), texts.n_texts - first)) > 0:
                if not texts.read(first, n, &run):
                    break
                if not fs_find_features(&self.features, &run, n, &found):
                    break
                for i in range(1, n + 1):
                    offsets[first + i] = offsets[first] + found.offsets[i]
                for i in range(0 if evidence is None else n):
                    evidence[first + i, 0] = fs_evidence(
                        &self.features, &run, &found, i, how, &counts
                    )
                    evidence[first + i, 1] = counts.n_words
                    evidence[first + i, 2] = counts.n_unknown
                out = <int32_t *>fs_reserve(&memory.memory, offsets[first + n] * sizeof(int32_t))
                if out == NULL:
                    break
                memcpy(out + offsets[first], found.ids, found.n_ids * sizeof(int32_t))
                first += n
            fs_free_tokens(&run)
            fs_free_feature_list(&found)
        if first < texts.n_texts:
            raise MemoryError
        ids = np.empty(offsets[texts.n_texts], np.int32)
        cdef int32_t[::1] copy = ids
        memcpy(&copy[0], out, len(copy) * sizeof(int32_t))
        return ids, offset_array
