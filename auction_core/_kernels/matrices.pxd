cimport cython


@cython.final
cdef class Matrix:
    cdef const float[:, :, ::1] tiles
    cdef object weights
    cdef Py_ssize_t width

    cdef const float[:, ::1] operand(self, block)
    cdef int add_product(self, float[:, ::1] total, block) except -1
