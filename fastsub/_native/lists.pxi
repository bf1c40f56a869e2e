# Passes over lists of ids. List `i` is `ids[offsets[i]:offsets[i + 1]]`, and an id may be -1.


def take_lists(source, const int64_t[::1] offsets, const int64_t[::1] rows):
    """The ids and offsets of some lists, from an array of ids or the descriptor of their file."""
    cdef const int32_t[::1] held = None if isinstance(source, int) else source
    cdef int descriptor = source if held is None else -1
    offset_array = np.zeros(len(rows) + 1, np.int64)
    cdef int64_t[::1] starts = offset_array
    cdef Py_ssize_t i, first = 0
    for i in range(len(rows)):
        starts[i + 1] = starts[i] + offsets[rows[i] + 1] - offsets[rows[i]]
    id_array = np.empty(starts[len(rows)], np.int32)
    cdef int32_t[::1] ids = id_array
    cdef int64_t place, size
    with nogil:
        for i in range(1, len(rows) + 1):
            if i < len(rows) and rows[i] == rows[i - 1] + 1:
                continue
            place, size = offsets[rows[first]], (starts[i] - starts[first]) * sizeof(int32_t)
            if descriptor < 0:
                memcpy(&ids[starts[first]], &held[place], size)
            else:
                read_at(descriptor, <char *>&ids[starts[first]], size, place * sizeof(int32_t))
            first = i
    return id_array, offset_array


cdef int read_at(int descriptor, char *out, int64_t size, int64_t place) except -1 nogil:
    cdef int64_t n
    cdef int code
    while size:
        n = pread(descriptor, out, size, place)
        code = errno if n < 0 else EIO
        if n > 0:
            out, size, place = out + n, size - n, place + n
        elif code != EINTR:
            with gil:
                raise OSError(code, "a temporary file of ids could not be read")
    return 0


def count_ids(examples, const double[::1] weights, double[::1] counts):
    """Adds each list's weight to `counts[1 + id]`."""
    cdef fs_lists lists = as_lists(examples)
    cdef int64_t i, at
    with nogil:
        for i in range(len(weights)):
            for at in range(lists.offsets[i], lists.offsets[i + 1]):
                counts[1 + lists.ids[at]] += weights[i]


def sum_values(examples, const float[::1] values):
    """For each list, the sum of `values[1 + id]`."""
    cdef fs_lists lists = as_lists(examples)
    array = np.zeros(len(examples.offsets) - 1)
    cdef double[::1] sums = array
    cdef int64_t i, at
    with nogil:
        for i in range(len(sums)):
            for at in range(lists.offsets[i], lists.offsets[i + 1]):
                sums[i] += values[1 + lists.ids[at]]
    return array


def note_users(examples, const int64_t[::1] users, int64_t[:, ::1] extremes):
    """Widens `extremes[id]`, the least and the greatest user of an id, to each list's user."""
    cdef fs_lists lists = as_lists(examples)
    cdef int64_t i, at
    cdef int64_t *known
    with nogil:
        for i in range(len(users)):
            for at in range(lists.offsets[i], lists.offsets[i + 1]):
                known = &extremes[lists.ids[at], 0]
                known[0], known[1] = min(known[0], users[i]), max(known[1], users[i])
