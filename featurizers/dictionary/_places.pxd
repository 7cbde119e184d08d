cimport cython

cdef int _END_BYTE


cdef class PackedIndex:
    cdef bytes _text
    cdef Py_ssize_t _mask
    cdef const unsigned int[::1] _starts, _entries
    cdef readonly object size

    @cython.locals(bucket=Py_ssize_t, at=Py_ssize_t, start=Py_ssize_t, encoded=bytes)
    cpdef int get(self, word, int default) except? -2


cpdef tuple clues_of(word)

@cython.locals(shape=str, mark=Py_UCS4, last=Py_UCS4)
cdef str _shape(word)

@cython.locals(places="int[:, ::1]", t=Py_ssize_t, at=Py_ssize_t, row=int, parts=list)
cpdef locate(list words, rows, dict clues)
