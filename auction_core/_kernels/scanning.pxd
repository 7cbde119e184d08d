cimport cython


@cython.locals(
    suspects=list, own=tuple, offsets=tuple,
    first=Py_ssize_t, at=Py_ssize_t, suspect=Py_ssize_t, last=Py_ssize_t, offset=Py_ssize_t,
)
cpdef list add_tokens(list tokens, list starts, text, dict known, split, bint whole)
