cimport cython

cdef unsigned int _RECENT


@cython.locals(
    columns=list, recent=list, odd=list, line=str,
    at=Py_ssize_t, start=Py_ssize_t, stop=Py_ssize_t, count=Py_ssize_t,
)
cpdef tuple columns_of(list lines, list rows, str delimiter, Py_ssize_t width)

@cython.locals(first=size_t, middle=size_t, last=size_t, at=size_t, field=str)
cdef str _field(str line, Py_ssize_t start, Py_ssize_t stop, list recent)
