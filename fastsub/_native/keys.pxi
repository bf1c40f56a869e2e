@cython.final
cdef class KeyCounter:
    """Counts up to `capacity` keys, in the order that it meets them, and ignores any others."""

    cdef fs_keys table
    cdef object slots
    cdef uint64_t[::1] all_keys
    cdef double[::1] all_counts

    def __init__(self, Py_ssize_t capacity):
        self.slots = make_keys(&self.table, capacity)
        self.all_keys, self.all_counts = np.empty(capacity, np.uint64), np.zeros(capacity)

    def __len__(self):
        return self.table.n_keys

    @property
    def keys(self):
        return np.asarray(self.all_keys)[: len(self)]

    @property
    def counts(self):
        return np.asarray(self.all_counts)[: len(self)]

    def add(self, const uint64_t[::1] keys, const double[::1] counts):
        cdef Py_ssize_t i
        with nogil:
            for i in range(len(keys)):
                fs_prefetch_key(&self.table, keys[min(i + KEYS_AHEAD, len(keys) - 1)])
                self.add_one(keys[i], counts[i])

    def keep(self, const uint8_t[::1] is_kept):
        """Forgets the other keys."""
        cdef Py_ssize_t i, n = self.table.n_keys
        cdef double count
        with nogil:
            memset(self.table.groups, 0, self.table.n_groups * sizeof(fs_key_group))
            self.table.n_keys = 0
            for i in range(n):
                fs_prefetch_key(&self.table, self.all_keys[min(i + KEYS_AHEAD, n - 1)])
                count, self.all_counts[i] = self.all_counts[i], 0
                if is_kept[i]:
                    self.add_one(self.all_keys[i], count)

    cdef inline void add_one(self, uint64_t key, double count) noexcept nogil:
        cdef int32_t number = fs_key_id(&self.table, key)
        if number >= 0:
            self.all_keys[number] = key
            self.all_counts[number] += count
