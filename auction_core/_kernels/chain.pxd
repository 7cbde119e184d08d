cimport cython
from libc.stdint cimport int64_t

from auction_core._kernels cimport rows


cdef class Chain:
    cdef double[:, ::1] steps, reverse, ends
    cdef int64_t[:, ::1] reach, reverse_reach

    cpdef double forward_backward(
        self, double[:, :, ::1] messages, double[::1] scales, const int64_t[::1] bounds
    )

    @cython.locals(
        sentence=Py_ssize_t, first=Py_ssize_t, last=Py_ssize_t, t=Py_ssize_t, closing=double
    )
    cdef rows.vectorised _pass(
        self,
        double[:, ::1] forward,
        double[:, ::1] backward,
        double[:, ::1] ahead,
        double[::1] scales,
        const int64_t[::1] bounds,
    ) noexcept

    @cython.locals(
        run=Py_ssize_t, start=Py_ssize_t, stop=Py_ssize_t, t=Py_ssize_t,
        before=Py_ssize_t, state=Py_ssize_t, chance=double,
        forward="double[:, ::1]", backward="double[:, ::1]", ahead="double[:, ::1]",
    )
    cpdef list follow(
        self, list starts, list stops, const int64_t[::1] path, double[:, :, ::1] messages
    )

    @cython.locals(
        spare=Py_ssize_t, sentence=Py_ssize_t, first=Py_ssize_t, last=Py_ssize_t, t=Py_ssize_t
    )
    cpdef rows.vectorised viterbi(
        self, int64_t[::1] path, double[:, ::1] best, const int64_t[::1] bounds
    ) noexcept


@cython.locals(t=Py_ssize_t, state=Py_ssize_t)
cpdef tuple spans_of(list path, list opens, list closes, list labels)
