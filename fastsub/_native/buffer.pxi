@cython.final
cdef class Buffer:
    """Bytes that grow, and are cheaper to make than an array when there is one short text."""

    cdef uint8_t *data
    cdef size_t capacity

    cdef inline uint8_t *reserve(self, size_t size) except NULL:
        cdef uint8_t *grown
        if size > self.capacity or self.data == NULL:
            size = max(size, 2 * self.capacity, <size_t>256)
            grown = <uint8_t *>realloc(self.data, size)
            if grown == NULL:
                raise MemoryError
            self.data, self.capacity = grown, size
        return self.data

    def __dealloc__(self):
        free(self.data)
