cimport cython
from cython cimport floating
from libc.stdint cimport int64_t

from auction_core._kernels cimport rows


@cython.locals(run=Py_ssize_t, t=Py_ssize_t, _=Py_ssize_t)
cpdef rows.vectorised add_smooth(
    floating[:, ::1] total,
    const floating[:, ::1] source,
    const int64_t[::1] picks,
    Py_ssize_t column,
    floating[:, ::1] held,
    const int64_t[::1] edges,
    double keep,
    Py_ssize_t step,
) noexcept


@cython.locals(group=Py_ssize_t, t=Py_ssize_t, others=double)
cpdef rows.vectorised add_mentions(
    floating[:, ::1] total,
    const floating[:, ::1] source,
    const int64_t[::1] picks,
    Py_ssize_t column,
    floating[:, ::1] held,
    const int64_t[::1] firsts,
    const int64_t[::1] following,
) noexcept
