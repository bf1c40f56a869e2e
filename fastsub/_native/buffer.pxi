cdef extern from "text/buffer.h" nogil:
    ctypedef struct fs_buffer:
        void *data
        size_t capacity

    void *fs_reserve(fs_buffer *, size_t size)


@cython.final
cdef class Buffer:
    """Bytes that grow, and are cheaper to make than an array when there is one short text."""

    cdef fs_buffer memory
    cdef uint8_t *data

    cdef inline uint8_t *reserve(self, size_t size) except NULL:
        if fs_reserve(&self.memory, size) == NULL:
            raise MemoryError
        self.data = <uint8_t *>self.memory.data
        return self.data

    def __dealloc__(self):
        free(self.memory.data)


cdef void *address_of(array) except? NULL:
    """Of a new array. A typed view of it would show in the time of one tweet."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void *address = view.buf
    PyBuffer_Release(&view)
    return address
