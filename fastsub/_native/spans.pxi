# What `fastsub/io/spans.py` does without the GIL. Rows come back as bytes, and offsets into them.

cdef extern from "inference/rows.h" nogil:
    enum:
        FS_MAX_NUMBER_BYTES, FS_TEXT_FRAME_BYTES, FS_ALL_DIGITS, FS_FOUR_PLACES

    uint8_t *fs_write_cell(const fs_record *, uint8_t separator, bint verbatim, uint8_t *out)
    uint8_t *fs_write_object(const fs_record *, uint8_t *out)
    uint8_t *fs_write_number(double number, int digits, uint8_t *out)


ALL_DIGITS, FOUR_PLACES = FS_ALL_DIGITS, FS_FOUR_PLACES

ctypedef struct Spans:
    const uint8_t *data
    const int64_t *starts  # NULL if every row has all the data
    const int64_t *ends
    size_t length


def join_spans(list parts, Py_ssize_t n_rows):
    """Row after row, its span of each part. A part that is bytes is the same in every row."""
    cdef Buffer memory = Buffer.__new__(Buffer)
    cdef Py_ssize_t i, j, n_parts = len(parts)
    cdef Spans *spans = <Spans *>memory.reserve(n_parts * sizeof(Spans))
    cdef const uint8_t[::1] data
    cdef const int64_t[::1] starts, ends
    cdef size_t length, size = 0
    for j, part in enumerate(parts):
        if isinstance(part, bytes):
            spans[j] = Spans(<bytes>part, NULL, NULL, len(part))
            size += n_rows * len(part)
            continue
        data, starts, ends = part
        if not len(starts) == len(ends) == n_rows:
            raise ValueError("each row needs a span")
        spans[j] = Spans(&data[0], &starts[0], &ends[0], 0)
        for i in range(n_rows):
            size += ends[i] - starts[i]
    rows = np.empty(size, np.uint8)
    cdef uint8_t *out = <uint8_t *>address_of(rows)
    with nogil:
        for i in range(n_rows):
            for j in range(n_parts):
                length = spans[j].length
                if spans[j].starts:
                    length = spans[j].ends[i] - spans[j].starts[i]
                memcpy(out, spans[j].data + (spans[j].starts[i] if spans[j].starts else 0), length)
                out += length
    return rows


def object_bounds(const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] ends):
    """Each span holds a JSON object. Where that opens, and where its last value ends."""
    bounds = np.empty((2, len(starts)), np.int64)
    cdef int64_t[:, ::1] at = bounds
    cdef int64_t i, first, last
    for i in range(len(starts)):
        first, last = starts[i], ends[i] - 1
        while first < last and data[first] != c"{":
            first += 1
        while first < last and data[last] != c"}":
            last -= 1
        while first < last and data[last - 1] <= c" ":
            last -= 1
        at[0, i], at[1, i] = first, last
    return bounds


def write_numbers(
    const uint8_t[::1] pieces, const int64_t[::1] starts, const int64_t[::1] ends,
    const int64_t[:, :] chosen, const double[:, :] numbers, int digits,
):
    """Each number of a row follows the piece that `chosen` has in its place."""
    cdef Py_ssize_t i, j, n_rows = numbers.shape[0], width = numbers.shape[1]
    cdef size_t length, size = n_rows * width * FS_MAX_NUMBER_BYTES
    for i in range(n_rows):
        for j in range(width):
            size += ends[chosen[i, j]] - starts[chosen[i, j]]
    rows, offsets = np.empty(size, np.uint8), np.zeros(n_rows + 1, np.int64)
    cdef uint8_t *start = <uint8_t *>address_of(rows)
    cdef uint8_t *out = start
    cdef int64_t *at = <int64_t *>address_of(offsets)
    with nogil:
        for i in range(n_rows):
            for j in range(width):
                length = ends[chosen[i, j]] - starts[chosen[i, j]]
                memcpy(out, &pieces[starts[chosen[i, j]]], length)
                out = fs_write_number(numbers[i, j], digits, out + length)
            at[i + 1] = out - start
    return rows, offsets


def write_texts(Records records not None, uint8_t separator, bint verbatim):
    """As cells or, with no separator, as JSON objects."""
    cdef Py_ssize_t i, n_rows = records.n_texts
    cdef const fs_record *found = records.records
    cdef size_t size = (2 if separator else 6) * records.n_bytes + n_rows * FS_TEXT_FRAME_BYTES
    rows, offsets = np.empty(size, np.uint8), np.zeros(n_rows + 1, np.int64)
    cdef uint8_t *out = <uint8_t *>address_of(rows)
    cdef int64_t *at = <int64_t *>address_of(offsets)
    with nogil:
        for i in range(n_rows):
            if separator:
                at[i + 1] = fs_write_cell(found + i, separator, verbatim, out + at[i]) - out
            else:
                at[i + 1] = fs_write_object(found + i, out + at[i]) - out
    return rows, offsets
