from cpython.pycapsule cimport PyCapsule_GetPointer


cdef extern from "text/arrow.h" nogil:
    ctypedef struct fs_arrow_schema:
        const char *format
        void (*release)(fs_arrow_schema *) noexcept nogil

    ctypedef struct fs_arrow_array:
        int64_t length
        void (*release)(fs_arrow_array *) noexcept nogil

    ctypedef struct fs_arrow_stream:
        int (*get_schema)(fs_arrow_stream *, fs_arrow_schema *out) noexcept nogil
        int (*get_next)(fs_arrow_stream *, fs_arrow_array *out) noexcept nogil
        const char *(*get_last_error)(fs_arrow_stream *) noexcept nogil
        void (*release)(fs_arrow_stream *) noexcept nogil

    ctypedef enum fs_arrow_layout:
        FS_NOT_TEXTS

    ctypedef struct fs_arrow_type:
        fs_arrow_layout layout

    ctypedef struct fs_arrow_text:
        const uint8_t *bytes
        size_t length
        bint has_slack

    fs_arrow_type fs_arrow_type_of(const fs_arrow_schema *)
    bint fs_arrow_read(const fs_arrow_array *, fs_arrow_type, int64_t row, fs_arrow_text *out)


@cython.final
cdef class ArrowChunk:
    """Owns an array, whose buffers last as long as it does."""

    cdef fs_arrow_array array
    cdef fs_arrow_type type

    def __dealloc__(self):
        if self.array.release != NULL:
            self.array.release(&self.array)


@cython.final
cdef class ArrowTexts(RawTexts):
    """Texts in Arrow's buffers, but for copies of those too near the end of one."""

    cdef Buffer entries, copies
    cdef list chunks
    cdef int rules

    def __cinit__(self, int rules):
        self.entries, self.copies = Buffer.__new__(Buffer), Buffer.__new__(Buffer)
        self.chunks, self.rules = [], rules

    cdef int copy_those_without_slack(self) except -1:
        cdef fs_arrow_text *texts = <fs_arrow_text *>self.entries.data
        cdef size_t size = 0
        cdef Py_ssize_t i
        for i in range(self.n_texts):
            size += 0 if texts[i].has_slack else texts[i].length
        cdef uint8_t *copy = self.copies.reserve(size + FS_TEXT_SLACK)
        for i in range(self.n_texts):
            if not texts[i].has_slack:
                texts[i].bytes = <uint8_t *>memcpy(copy, texts[i].bytes, texts[i].length)
                copy += texts[i].length
        memset(copy, 0, FS_TEXT_SLACK)
        return 0

    cdef fs_tokenizer open(self, Py_ssize_t index) noexcept nogil:
        cdef fs_arrow_text *text = <fs_arrow_text *>self.entries.data + index
        return fs_tokenize(text.bytes, text.length, self.rules)

    @property
    def n_copied_bytes(self):
        cdef fs_arrow_text *texts = <fs_arrow_text *>self.entries.data
        return sum([texts[i].length for i in range(self.n_texts) if not texts[i].has_slack])


@cython.final
cdef class ArrowReader:
    """Reads some columns end to end, once: as strings, or in batches with no copy.

    Each has `__arrow_c_array__` or `__arrow_c_stream__`. A null is an empty text.
    """

    cdef object chunks
    cdef ArrowChunk chunk
    cdef int64_t row, n_read

    def __init__(self, columns):
        self.chunks, self.chunk = chunks_of(columns), ArrowChunk.__new__(ArrowChunk)

    cdef bint read(self, fs_arrow_text *text) except -1:
        """False at the end. The text is in `self.chunk`."""
        while self.row >= self.chunk.array.length:
            chunk = next(self.chunks, None)
            if chunk is None:
                return False
            self.chunk, self.row = chunk, 0
        if not fs_arrow_read(&self.chunk.array, self.chunk.type, self.row, text):
            raise ValueError(f"text {self.n_read} lies outside its column, which is damaged")
        self.row, self.n_read = self.row + 1, self.n_read + 1
        return True

    def __iter__(self):
        return self

    def __next__(self):
        cdef fs_arrow_text text
        if not self.read(&text):
            raise StopIteration
        return PyUnicode_DecodeUTF8(<const char *>text.bytes, text.length, "replace")

    def take(self, int rules, Py_ssize_t size, size_t max_bytes):
        """The next `size` texts, or as many as bring it to `max_bytes`."""
        cdef ArrowTexts batch = ArrowTexts.__new__(ArrowTexts, rules)
        cdef fs_arrow_text text
        while batch.n_texts < size and batch.n_bytes < max_bytes and self.read(&text):
            if batch.n_texts == 0 or self.row == 1:
                batch.chunks.append(self.chunk)
            batch.entries.reserve((batch.n_texts + 1) * sizeof(fs_arrow_text))
            (<fs_arrow_text *>batch.entries.data)[batch.n_texts] = text
            batch.n_texts, batch.n_bytes = batch.n_texts + 1, batch.n_bytes + text.length
        batch.copy_those_without_slack()
        return batch


def chunks_of(columns):
    for column in columns:
        if hasattr(column, "__arrow_c_array__"):
            yield only_chunk_of(column)
        else:
            yield from stream_chunks_of(column)


cdef ArrowChunk only_chunk_of(column):
    schema, capsule = column.__arrow_c_array__()
    cdef ArrowChunk chunk = ArrowChunk.__new__(ArrowChunk)
    chunk.type = text_type(<fs_arrow_schema *>PyCapsule_GetPointer(schema, "arrow_schema"), column)
    cdef fs_arrow_array *array = <fs_arrow_array *>PyCapsule_GetPointer(capsule, "arrow_array")
    if array.release == NULL:
        raise ValueError("the column has already been read")
    chunk.array = array[0]
    array.release = NULL  # it has moved out of the capsule
    return chunk


def stream_chunks_of(column):
    """Without the GIL, which the threads that make a stream's chunks may need."""
    capsule = column.__arrow_c_stream__()  # it releases the stream, which the chunks may outlive
    cdef fs_arrow_stream *stream = <fs_arrow_stream *>PyCapsule_GetPointer(
        capsule, "arrow_array_stream"
    )
    cdef fs_arrow_schema schema
    cdef fs_arrow_type type_of_chunks
    cdef ArrowChunk chunk
    cdef int error
    if stream.release == NULL:
        raise ValueError("the column has already been read")
    with nogil:
        error = stream.get_schema(stream, &schema)
    check_stream(stream, error)
    try:
        type_of_chunks = text_type(&schema, column)
    finally:
        schema.release(&schema)
    while True:
        chunk = ArrowChunk.__new__(ArrowChunk)
        chunk.type = type_of_chunks
        with nogil:
            error = stream.get_next(stream, &chunk.array)
        check_stream(stream, error)
        if chunk.array.release == NULL:
            return
        yield chunk


cdef check_stream(fs_arrow_stream *stream, int error):
    cdef const char *cause
    if error:
        cause = stream.get_last_error(stream)
        detail = "" if cause == NULL else f": {cause.decode('utf-8', 'replace')}"
        raise OSError(error, f"the column could not be read{detail}")


cdef fs_arrow_type text_type(const fs_arrow_schema *schema, column) except *:
    if schema.release == NULL:
        raise ValueError("the column has already been read")
    cdef fs_arrow_type found = fs_arrow_type_of(schema)
    if found.layout != FS_NOT_TEXTS:
        return found
    code = schema.format.decode("utf-8", "replace")
    if code == "+s":
        raise TypeError("expected a list of texts, not a table; pass its column of texts")
    name = getattr(column, "type", getattr(column, "dtype", f"Arrow's format {code!r}"))
    raise TypeError(f"a column of texts must hold strings, not {name}")
