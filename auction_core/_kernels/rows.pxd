# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""The functions of `rows.py`, as inline loops that the C compiler vectorises."""

from cython cimport floating
from libc.math cimport INFINITY, exp
from libc.stdint cimport int64_t


cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
    #define CLONED(...) __attribute__((target_clones(__VA_ARGS__, "default")))
    #else
    #define CLONED(...)
    #endif
    """
    # A function that returns one of these returns nothing. GCC compiles it for several widths of
    # vector and the processor's own is chosen on import, so one wheel suits old and new machines.
    # The widest vectors pay only in long rows.
    ctypedef void vectorised 'CLONED("fma") void'
    ctypedef void widely_vectorised 'CLONED("avx512f", "fma") void'


cdef inline void add(
    floating[:, ::1] x, Py_ssize_t t, double share,
    const floating[:, ::1] y, Py_ssize_t s, Py_ssize_t column,
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(x.shape[1]):
        x[t, k] += <floating>share * y[s, column + k]


cdef inline void blend(
    floating[:, ::1] x, Py_ssize_t t, double keep,
    const floating[:, ::1] y, Py_ssize_t s, Py_ssize_t column,
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(x.shape[1]):
        x[t, k] = <floating>keep * x[t, k] + <floating>(1 - keep) * y[s, column + k]


cdef inline void clear(floating[:, ::1] x, Py_ssize_t t) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(x.shape[1]):
        x[t, k] = 0


cdef inline void scale(floating[:, ::1] x, Py_ssize_t t, double factor) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(x.shape[1]):
        x[t, k] *= <floating>factor


cdef inline double to_odds(double[:, ::1] x, double lowest) noexcept nogil:
    cdef Py_ssize_t t, k
    cdef double top, tops = 0
    for t in range(x.shape[0]):
        top = -INFINITY
        for k in range(x.shape[1]):
            top = max(top, x[t, k])
        for k in range(x.shape[1]):
            x[t, k] = exp(max(x[t, k] - top, lowest))
        tops += top
    return tops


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
