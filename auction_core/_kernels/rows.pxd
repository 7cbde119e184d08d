# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""The functions of `rows.py`, as inline loops that the C compiler vectorises."""

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int64_t


cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
    #define VECTORISED __attribute__((target_clones("avx512f", "fma", "default")))
    #else
    #define VECTORISED
    #endif
    """
    # A function that returns this returns nothing. GCC compiles it for each width of vector, and
    # the processor's own is chosen on import, so one wheel is quick on old and new machines.
    ctypedef void vectorised "VECTORISED void"


cdef inline void add(
    floating[:, ::1] x, Py_ssize_t t, double share,
    const floating[:, ::1] y, Py_ssize_t s, Py_ssize_t column,
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(x.shape[1]):
        x[t, k] += <floating>share * y[s, column + k]


cdef inline void clear(floating[:, ::1] x, Py_ssize_t t) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(x.shape[1]):
        x[t, k] = 0


cdef inline void scale(floating[:, ::1] x, Py_ssize_t t, double factor) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(x.shape[1]):
        x[t, k] *= <floating>factor


cdef inline void multiply(
    double[:, ::1] x, Py_ssize_t t, const double[:, ::1] y, Py_ssize_t s
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(x.shape[1]):
        x[t, k] *= y[s, k]


cdef inline double dot(
    const double[:, ::1] x, Py_ssize_t t, const double[:, ::1] y, Py_ssize_t s
) noexcept nogil:
    cdef Py_ssize_t k
    cdef double total = 0
    for k in range(x.shape[1]):
        total += x[t, k] * y[s, k]
    return total


cdef inline void product(
    double[:, ::1] x, Py_ssize_t t, const double[:, ::1] y, Py_ssize_t s,
    const double[:, ::1] matrix, const int64_t[:, ::1] reach,
) noexcept nogil:
    cdef Py_ssize_t j, k
    cdef double before
    clear(x, t)
    for j in range(matrix.shape[0]):
        before = y[s, j]
        for k in range(reach[j, 0], reach[j, 1]):
            x[t, k] += before * matrix[j, k]


cdef inline void max_sum(
    double[:, ::1] x, Py_ssize_t t, const double[:, ::1] y, Py_ssize_t s,
    const double[:, ::1] matrix, const int64_t[:, ::1] reach,
) noexcept nogil:
    cdef Py_ssize_t j, k
    cdef double before
    for k in range(x.shape[1]):
        x[t, k] = -INFINITY
    for j in range(matrix.shape[0]):
        before = y[s, j]
        for k in range(reach[j, 0], reach[j, 1]):
            x[t, k] = max(x[t, k], before + matrix[j, k])


cdef inline Py_ssize_t argmax_sum(
    const double[:, ::1] x, Py_ssize_t t, const double[:, ::1] y, Py_ssize_t s
) noexcept nogil:
    cdef Py_ssize_t k, best = 0
    cdef double top = x[t, 0] + y[s, 0]
    for k in range(1, x.shape[1]):
        if x[t, k] + y[s, k] > top:
            best, top = k, x[t, k] + y[s, k]
    return best
