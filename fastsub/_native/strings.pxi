cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()
    object PyList_New(Py_ssize_t length)
    void PyList_SET_ITEM(object items, Py_ssize_t place, PyObject *item)
    void Py_XINCREF(PyObject *item)
    void Py_XDECREF(PyObject *item)


cdef extern from "text/vocabulary.h" nogil:
    uint64_t fs_load_bytes(const uint8_t *p, size_t left)


cdef enum:
    SHORT_TOKEN = 15  # bytes: with its length, it fills a key
    MAX_CACHED_TOKENS = 1 << 14


ctypedef struct CachedToken:
    uint64_t head
    uint64_t tail
    PyObject *string


@cython.final
@cython.no_gc_clear
cdef class TokenStrings:
    """Makes the lists of strings of some texts.

    Making a string costs more than finding the token, so a token seen lately shares its string.
    """

    cdef CachedToken *cache
    cdef size_t mask, n_pending
    cdef Buffer pending  # references for the next list

    def __cinit__(self, size_t n_bytes):
        self.pending = Buffer.__new__(Buffer)
        while self.mask + 1 < min(n_bytes // 16, <size_t>MAX_CACHED_TOKENS):
            self.mask = 2 * self.mask + 1
        self.cache = <CachedToken *>calloc(self.mask + 1, sizeof(CachedToken))
        if self.cache == NULL:
            raise MemoryError

    cdef inline int add(self, const uint8_t *token, size_t length) except -1:
        cdef PyObject **pending = <PyObject **>self.pending.reserve(
            (self.n_pending + 1) * sizeof(PyObject *)
        )
        cdef uint64_t head = fs_load_bytes(token, length), tail = <uint64_t>(length + 1) << 56
        if length > 8:
            tail |= fs_load_bytes(token + 8, length - 8)
        cdef uint64_t mixed = (head + tail) * 0x9E3779B97F4A7C15ULL
        cdef CachedToken *seen = self.cache + (mixed >> 50 & self.mask)
        if length > SHORT_TOKEN or seen.head != head or seen.tail != tail:
            string = PyUnicode_DecodeUTF8(<const char *>token, length, "surrogatepass")
            Py_XDECREF(seen.string)
            seen[0] = CachedToken(head, tail if length <= SHORT_TOKEN else 0, <PyObject *>string)
            Py_XINCREF(seen.string)
        Py_XINCREF(seen.string)
        pending[self.n_pending] = seen.string
        self.n_pending += 1
        return 0

    cdef take_list(self):
        tokens = PyList_New(self.n_pending)
        for i in range(self.n_pending):
            PyList_SET_ITEM(tokens, i, (<PyObject **>self.pending.data)[i])
        self.n_pending = 0
        return tokens

    def __dealloc__(self):
        for i in range(self.n_pending):
            Py_XDECREF((<PyObject **>self.pending.data)[i])
        for i in range(self.mask + 1 if self.cache else 0):
            Py_XDECREF(self.cache[i].string)
        free(self.cache)
