cimport cython


cdef class Tokens:
    cdef readonly list texts, tokens, firsts, sentences, documents, starts
    cdef list _offsets

    @cython.locals(
        suspects=list, tokens=list, starts=list, own=tuple, offsets=tuple,
        first=Py_ssize_t, at=Py_ssize_t, suspect=Py_ssize_t, last=Py_ssize_t, offset=Py_ssize_t,
        since=Py_ssize_t, token=Py_ssize_t,
    )
    cpdef list add_runs(self, plain, dict known, split, bint whole)

    @cython.locals(starts=list)
    cpdef tuple extent(self, Py_ssize_t text, Py_ssize_t first, Py_ssize_t last)

    @cython.locals(found=list, at=Py_ssize_t, span=Py_ssize_t)
    cpdef list placed(self, make, list firsts, list stops, list labels, list chances)
