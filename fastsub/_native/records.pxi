cdef extern from "text/records.h" nogil:
    enum:
        FS_MAX_NAMES, FS_NO_RANK, FS_TAKEN, FS_MAY_WRAP, FS_ANNOTATIONS, FS_DATA

    ctypedef struct fs_name:
        const uint8_t *bytes
        size_t length
        int parent, rank, marks

    ctypedef struct fs_record_format:
        const fs_name *names
        int n_names
        size_t max_line_bytes, max_keys

    ctypedef struct fs_record:
        const uint8_t *line
        const uint8_t *line_end
        const uint8_t *text
        size_t length

    ctypedef struct fs_odd_run:
        int64_t n_records_before, n_lines_before, start, end

    ctypedef struct fs_scanned:
        int64_t n_records, n_runs, n_missing, n_text_bytes

    size_t fs_cut_lines(const uint8_t *, size_t length, size_t max_lines, size_t *n_lines)
    fs_scanned fs_scan_records(
        const fs_record_format *, const uint8_t *data, size_t length, fs_record *, fs_odd_run *,
        uint8_t *unescaped,
    )


cdef extern from "inference/rows.h" nogil:
    ctypedef enum fs_kept:
        FS_KEEP_NOTHING, FS_KEEP_CELL, FS_KEEP_STRING, FS_KEEP_OBJECT

    ctypedef struct fs_row_format:
        fs_kept kept
        uint8_t separator
        bint verbatim
        const uint8_t *pieces
        const int64_t *piece_starts
        size_t n_slots
        int score_digits

    size_t fs_row_capacity(const fs_row_format *, const fs_record *, const int64_t *pieces)
    uint8_t *fs_write_row(
        const fs_row_format *, const fs_record *, const int64_t *pieces, const double *numbers,
        uint8_t *out,
    )


MAX_NAMES, NO_RANK = FS_MAX_NAMES, FS_NO_RANK
TAKEN, MAY_WRAP, ANNOTATIONS, DATA = FS_TAKEN, FS_MAY_WRAP, FS_ANNOTATIONS, FS_DATA


def cut_lines(const uint8_t[::1] data, size_t max_lines):
    """The length of the first `max_lines` lines, or of all, and how many those are."""
    cdef size_t length, n_lines
    with nogil:
        length = fs_cut_lines(&data[0], data.shape[0], max_lines, &n_lines)
    return length, n_lines


@cython.final
cdef class RecordFormat:
    """With `names`, each the fields of an `fs_name`, a line is a JSON record, and else a text."""

    cdef fs_record_format format
    cdef fs_name names[FS_MAX_NAMES]
    cdef tuple owners

    def __init__(self, names, size_t max_line_bytes, size_t max_keys):
        cdef bytes key
        self.owners = tuple(names)
        if len(self.owners) > FS_MAX_NAMES:
            raise ValueError("too many names")
        for i, (key, parent, rank, marks) in enumerate(self.owners):
            self.names[i] = fs_name(key, len(key), parent, rank, marks)
        self.format = fs_record_format(NULL, len(self.owners), max_line_bytes, max_keys)
        if self.owners:
            self.format.names = self.names


@cython.final
cdef class Records(RawTexts):
    """The texts of the `n_lines` lines that `cut_lines` found in `data[:length]`, but the odd.

    `odd_runs` has the records and the lines before each run of those, and its start and end.
    """

    cdef const uint8_t[::1] data
    cdef Buffer memory
    cdef fs_record *records
    cdef int rules
    cdef bint is_json
    cdef readonly list odd_runs
    cdef readonly int64_t n_missing

    def __init__(
        self, RecordFormat format not None, const uint8_t[::1] data, Py_ssize_t length,
        size_t n_lines, int rules,
    ):
        if not 0 < length < len(data) - FS_TEXT_SLACK or (
            data[length - 1] != c"\n" and data[length] != c"\n"
        ):
            raise ValueError("a buffer needs a line feed at its end, and slack after that")
        self.data, self.rules, self.is_json = data, rules, format.format.names != NULL
        self.memory = Buffer.__new__(Buffer)
        self.records = <fs_record *>self.memory.reserve(
            n_lines * (sizeof(fs_record) + sizeof(fs_odd_run))
            + self.is_json * (length + FS_TEXT_SLACK)
        )
        cdef fs_odd_run *runs = <fs_odd_run *>(self.records + n_lines)
        cdef fs_scanned found
        with nogil:
            found = fs_scan_records(
                &format.format, &data[0], length, self.records, runs, <uint8_t *>(runs + n_lines)
            )
        self.n_texts, self.n_bytes = found.n_records, found.n_text_bytes
        self.n_missing = found.n_missing
        self.odd_runs = [
            (run.n_records_before, run.n_lines_before, run.start, run.end)
            for run in runs[:found.n_runs]
        ]

    cdef fs_tokenizer open(self, Py_ssize_t index) noexcept nogil:
        return fs_tokenize(self.records[index].text, self.records[index].length, self.rules)

    def lines(self, const uint8_t[::1] is_kept):
        """The kept records' lines, end to end, and where each record starts among them."""
        if len(is_kept) != self.n_texts:
            raise ValueError("each record needs a flag")
        cdef Py_ssize_t i
        starts = np.zeros(self.n_texts + 1, np.int64)
        cdef int64_t *at = <int64_t *>address_of(starts)
        for i in range(self.n_texts):
            at[i + 1] = at[i] + is_kept[i] * (self.records[i].line_end - self.records[i].line)
        lines = np.empty(at[self.n_texts], np.uint8)
        cdef uint8_t *out = <uint8_t *>address_of(lines)
        with nogil:
            for i in range(self.n_texts):
                memcpy(out + at[i], self.records[i].line, at[i + 1] - at[i])
        return lines, starts


def write_rows(
    Records kept, const uint8_t[::1] pieces, const int64_t[::1] piece_starts,
    const int64_t[:, ::1] chosen, const double[:, ::1] numbers, int score_digits,
    uint8_t separator, bint verbatim,
):
    """Rows as `csrc/inference/rows.h` has them, end to end, and where each starts.

    `chosen` numbers a piece for each slot of each row. `kept` and `numbers` may be None.
    """
    cdef fs_row_format format = fs_row_format(
        FS_KEEP_NOTHING, separator, verbatim, &pieces[0], &piece_starts[0], chosen.shape[1],
        score_digits,
    )
    cdef Py_ssize_t i, n_rows = chosen.shape[0]
    cdef const fs_record *records = NULL
    if kept is not None:
        records = kept.records
        format.kept = (
            FS_KEEP_CELL if separator else FS_KEEP_OBJECT if kept.is_json else FS_KEEP_STRING
        )
    cdef bint has_numbers = numbers is not None
    cdef size_t capacity = 0
    with nogil:
        for i in range(n_rows):
            capacity += fs_row_capacity(&format, records + i if records else NULL, &chosen[i, 0])
    rows, starts = np.empty(capacity, np.uint8), np.zeros(n_rows + 1, np.int64)
    cdef uint8_t *out = <uint8_t *>address_of(rows)
    cdef int64_t *at = <int64_t *>address_of(starts)
    with nogil:
        for i in range(n_rows):
            at[i + 1] = fs_write_row(
                &format, records + i if records else NULL, &chosen[i, 0],
                &numbers[i, 0] if has_numbers else NULL, out + at[i],
            ) - out
    return rows, starts
