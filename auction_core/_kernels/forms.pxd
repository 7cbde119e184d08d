cimport cython


cpdef list slices(slice part, list words)

cpdef list lowered(list words)

cpdef list normalized(words, bint lowercase, bint fold_digits)

cdef _normalized(word, bint fold_digits)

cpdef with_zeros(word)

cpdef list shapes(list words)

@cython.locals(shape=str, mark=Py_UCS4, last=Py_UCS4, repeats=Py_ssize_t)
cdef str _shape(word)
