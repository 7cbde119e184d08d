cimport cython
from libc.stdint cimport int64_t

from auction_core._kernels cimport rows


@cython.locals(sentence=Py_ssize_t, first=Py_ssize_t, last=Py_ssize_t, t=Py_ssize_t, closing=double)
cpdef rows.vectorised forward_backward(
    double[:, ::1] forward,
    double[:, ::1] backward,
    double[:, ::1] ahead,
    double[::1] scales,
    const int64_t[::1] bounds,
    const double[:, ::1] steps,
    const double[:, ::1] reverse,
    const double[:, ::1] ends,
) noexcept


@cython.locals(
    run=Py_ssize_t, start=Py_ssize_t, stop=Py_ssize_t, t=Py_ssize_t,
    before=Py_ssize_t, state=Py_ssize_t, chance=double,
)
cpdef void follow(
    double[::1] chances,
    const int64_t[:, :] runs,
    const int64_t[::1] path,
    const double[:, ::1] forward,
    const double[:, ::1] backward,
    const double[:, ::1] ahead,
    const double[:, ::1] steps,
) noexcept


@cython.locals(sentence=Py_ssize_t, first=Py_ssize_t, last=Py_ssize_t, t=Py_ssize_t)
cpdef rows.vectorised viterbi(
    int64_t[::1] path,
    double[:, ::1] best,
    const double[:, ::1] scores,
    const int64_t[::1] bounds,
    const double[:, ::1] steps,
    const double[:, ::1] reverse,
    const double[:, ::1] ends,
) noexcept
