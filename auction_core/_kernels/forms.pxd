cimport cython


cpdef list slices(list words, slice part)

cpdef list shapes(list words)

@cython.locals(shape=str, mark=Py_UCS4, last=Py_UCS4, repeats=Py_ssize_t)
cdef str _shape(word)
