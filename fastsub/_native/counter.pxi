cdef extern from "text/lines.h" nogil:
    enum:
        FS_END_OF_SENTENCE, FS_PRUNED

    ctypedef struct fs_counter:
        fs_vocabulary words
        int64_t *counts
        fs_tokens run

    ctypedef struct fs_lines:
        int64_t n_ids, n_lines, n_sentences, n_lines_not_utf8

    void fs_free_counter(fs_counter *)
    void fs_clear_counter(fs_counter *)
    bint fs_count_texts(fs_counter *, const fs_tokenizer *texts, int n_texts, bint keeps_empty)
    bint fs_merge_counter(fs_counter *total, const fs_counter *part, int32_t *new_ids)
    void fs_prune_counter(fs_counter *, int64_t min_count, int32_t *new_ids)
    bint fs_rank_words(fs_counter *, uint8_t *, int64_t *offsets, int64_t *counts, int32_t *new_ids)
    void fs_renumber(int32_t *ids, int64_t n_ids, const int32_t *new_ids)
    fs_lines fs_count_lines(
        fs_counter *, const uint8_t *chunk, size_t length, int rules, bint mid_sentence, int32_t *
    )


PRUNED = FS_PRUNED


def renumber(int32_t[::1] ids, const int32_t[::1] new_ids):
    with nogil:
        fs_renumber(&ids[0], len(ids), &new_ids[0])


cdef class Counter:
    """Counts words. One thread may use it at a time."""

    cdef fs_counter counter
    cdef object id_array

    def __init__(self, int n_lanes=0, bint reads_surface=False):
        self.counter.run.n_lanes, self.counter.run.reads_surface = n_lanes, reads_surface
        self.id_array = np.empty(0, np.int32)

    def __dealloc__(self):
        fs_free_counter(&self.counter)

    def __len__(self):
        return self.counter.words.n_words

    cdef int32_t[::1] room_for_ids(self, Py_ssize_t n):
        if len(self.id_array) < n:
            self.id_array = np.empty(n + n // 4, np.int32)
        return self.id_array

    def count_lines(self, const uint8_t[::1] chunk, int rules, bint mid_sentence):
        """Starts afresh on a padded chunk. The ids are good until the next call."""
        cdef size_t length = len(chunk) - FS_TEXT_SLACK
        cdef int32_t[::1] ids = self.room_for_ids(length + 1)
        cdef fs_lines read
        with nogil:
            fs_clear_counter(&self.counter)
            read = fs_count_lines(&self.counter, &chunk[0], length, rules, mid_sentence, &ids[0])
        if read.n_ids < 0:
            raise MemoryError
        cdef dict counts = read
        return self.id_array[: counts.pop("n_ids")], counts

    def count_texts(self, RawTexts texts):
        """Starts afresh, and returns the ids of sentences, which are good until the next call."""
        fs_clear_counter(&self.counter)
        ids, lengths = self.count(texts, True)
        return ids, int(np.count_nonzero(lengths))

    def add_texts(self, RawTexts texts):
        """Goes on counting. Returns an id for every token, and each text's number of them."""
        ids, lengths = self.count(texts, False)
        return ids.copy(), lengths

    cdef tuple count(self, RawTexts texts, bint as_sentences):
        """Sentences have a mark at their end, and no empty token."""
        cdef int32_t[::1] ids = self.room_for_ids(texts.n_bytes + texts.n_texts + 1)
        length_array = np.empty(texts.n_texts, np.int64)
        cdef int64_t[::1] lengths = length_array
        cdef fs_tokenizer opened[FS_MAX_RUN]
        cdef fs_tokens *run = &self.counter.run
        cdef Py_ssize_t i, n, length, first = 0, n_ids = 0
        with nogil:
            while (n := min(texts.run_length(), texts.n_texts - first)) > 0:
                texts.open_run(first, n, opened)
                if not fs_count_texts(&self.counter, opened, n, not as_sentences):
                    raise MemoryError
                for i in range(n):
                    length = lengths[first + i] = run.offsets[i + 1] - run.offsets[i]
                    memcpy(&ids[n_ids], run.tokens + run.offsets[i], length * sizeof(int32_t))
                    ids[n_ids + length] = FS_END_OF_SENTENCE
                    n_ids += length + (as_sentences and length > 0)
                first += n
        return self.id_array[:n_ids], length_array

    def merge(self, Counter part):
        new_id_array = np.empty(len(part), np.int32)
        cdef int32_t[::1] new_ids = new_id_array
        cdef bint merged
        with nogil:
            merged = fs_merge_counter(&self.counter, &part.counter, &new_ids[0])
        if not merged:
            raise MemoryError
        return new_id_array

    def counts(self):
        return np.array(<int64_t[:self.counter.words.n_words]>self.counter.counts)

    def prune(self, int64_t min_count):
        new_id_array = np.empty(len(self), np.int32)
        cdef int32_t[::1] new_ids = new_id_array
        fs_prune_counter(&self.counter, min_count, &new_ids[0])
        return new_id_array

    def rank(self):
        """Returns padded UTF-8, offsets, counts and each word's new id, and empties the counter."""
        cdef Py_ssize_t n = len(self)
        arrays = (
            np.zeros((self.counter.words.offsets[n] if n else 0) + FS_WORD_SLACK, np.uint8),
            np.empty(n + 1, np.int64), np.empty(n, np.int64), np.empty(n, np.int32),
        )
        cdef uint8_t[::1] utf8 = arrays[0]
        cdef int64_t[::1] offsets = arrays[1], counts = arrays[2]
        cdef int32_t[::1] new_ids = arrays[3]
        cdef bint ranked
        with nogil:
            ranked = fs_rank_words(&self.counter, &utf8[0], &offsets[0], &counts[0], &new_ids[0])
            fs_free_counter(&self.counter)
        if not ranked:
            raise MemoryError
        return arrays
