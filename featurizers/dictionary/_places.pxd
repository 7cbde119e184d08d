cimport cython


cdef class PackedIndex:
    cdef bytes _text
    cdef object _mask
    cdef const unsigned int[::1] _starts, _entries
    cdef readonly object size

    @cython.locals(bucket=Py_ssize_t, at=Py_ssize_t, ended=bytes)
    cpdef get(self, word, default)


cpdef tuple clues_of(word)

@cython.locals(shape=str, mark=Py_UCS4, last=Py_UCS4)
cdef str _shape(word)
