cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class WordCache:
    cdef readonly dict index
    cdef readonly Py_ssize_t size
    cdef float[:, ::1] scores
    cdef int64_t[:, ::1] numbers
    cdef list firsts
    cdef Py_ssize_t claimed
