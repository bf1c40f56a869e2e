cdef extern from "text/records.h" nogil:
    enum:
        FS_MAX_NAMES, FS_NO_RANK

    ctypedef struct fs_name:
        const uint8_t *bytes
        size_t length
        int parent, rank
        bint is_odd

    ctypedef struct fs_record_format:
        const fs_name *names
        int n_names
        size_t max_line_bytes, max_keys
        bint needs_text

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


MAX_NAMES, NO_RANK = FS_MAX_NAMES, FS_NO_RANK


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

    def __init__(self, names, size_t max_line_bytes, size_t max_keys, bint needs_text):
        cdef bytes key
        self.owners = tuple(names)
        if len(self.owners) > FS_MAX_NAMES:
            raise ValueError("too many names")
        for i, (key, parent, rank, is_odd) in enumerate(self.owners):
            self.names[i] = fs_name(key, len(key), parent, rank, is_odd)
        self.format = fs_record_format(NULL, len(self.owners), max_line_bytes, max_keys, needs_text)
        if self.owners:
            self.format.names = self.names


@cython.final
cdef class Records(RawTexts):
    """The texts of the `n_lines` lines that `cut_lines` found in `data[:length]`, but the odd.

    `odd_runs` has the records and the lines before each run of those, and its start and end.
    """

    cdef readonly object data
    cdef const uint8_t *start
    cdef Buffer memory
    cdef fs_record *records
    cdef int rules
    cdef readonly list odd_runs
    cdef readonly int64_t n_missing

    def __init__(
        self, RecordFormat format not None, array, Py_ssize_t length, size_t n_lines, int rules
    ):
        cdef const uint8_t[::1] data = array
        if not 0 < length < len(data) - FS_TEXT_SLACK or (
            data[length - 1] != c"\n" and data[length] != c"\n"
        ):
            raise ValueError("a buffer needs a line feed at its end, and slack after that")
        self.data, self.start, self.rules = array, &data[0], rules
        self.memory = Buffer.__new__(Buffer)
        self.records = <fs_record *>self.memory.reserve(
            n_lines * (sizeof(fs_record) + sizeof(fs_odd_run))
            + (format.format.names != NULL) * (length + FS_TEXT_SLACK)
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

    def part(self, Py_ssize_t first, Py_ssize_t stop):
        """Some of them, with no copy."""
        if not 0 <= first <= stop <= self.n_texts:
            raise IndexError("there are no such records")
        cdef Records part = Records.__new__(Records)
        part.data, part.start, part.memory = self.data, self.start, self.memory
        part.records, part.n_texts, part.rules = self.records + first, stop - first, self.rules
        cdef Py_ssize_t i
        for i in range(first, stop):
            part.n_bytes += self.records[i].length
        return part

    def with_rules(self, int rules):
        cdef Records part = self.part(0, self.n_texts)
        part.rules = rules
        return part

    def line_bounds(self):
        """Where each record's line starts in `data`, and where it ends."""
        bounds = np.empty((2, self.n_texts), np.int64)
        cdef int64_t *at = <int64_t *>address_of(bounds)
        cdef Py_ssize_t i
        for i in range(self.n_texts):
            at[i] = self.records[i].line - self.start
            at[self.n_texts + i] = self.records[i].line_end - self.start
        return bounds
