"""Sums into a block of scores, which spare the evaluator its large temporary arrays."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from auction_core._kernels cimport rows

ctypedef fused index:
    int32_t
    int64_t

cdef enum:
    BLOCK = 256  # So many rows stay in the processor's cache for every tree.


def add_rows(float[:, ::1] total, const float[:, ::1] table, const int64_t[::1] codes):
    """total += table[codes]"""
    cdef Py_ssize_t t
    with nogil:
        for t in range(total.shape[0]):
            rows.add(total, t, 1, table, codes[t], 0)


def add_sparse_product(
    float[:, ::1] total,
    const float[::1] data,
    const index[::1] indices,
    const index[::1] indptr,
    const float[:, ::1] weights,
):
    """total += matrix @ weights, for a CSR matrix."""
    cdef Py_ssize_t t, entry
    with nogil:
        for t in range(total.shape[0]):
            for entry in range(indptr[t], indptr[t + 1]):
                rows.add(total, t, data[entry], weights, indices[entry], 0)


def add_leaves(double[:, ::1] total, const double[:, ::1] x, trees):
    """Add the leaf of each tree that each row of x reaches, as `Trees` says."""
    cdef const int32_t[::1] roots = _indices(trees.roots), scores = _indices(trees.scores)
    cdef const int32_t[::1] reads = _indices(trees.reads), sets = _indices(trees.sets)
    cdef const int32_t[::1] left = _indices(trees.left), right = _indices(trees.right)
    cdef const double[::1] thresholds = _numbers(trees.thresholds), leaves = _numbers(trees.leaves)
    cdef const uint8_t[:, :] members = trees.members.astype(bool, copy=False)
    cdef int32_t waiting[BLOCK]
    cdef int32_t nodes[BLOCK]
    cdef Py_ssize_t block, first, size, tree, going, count, at, t
    cdef int32_t node, goes_left
    cdef double value
    with nogil:
        for block in range((x.shape[0] + BLOCK - 1) // BLOCK):
            first = block * BLOCK
            size = min(BLOCK, x.shape[0] - first)
            for tree in range(roots.shape[0]):
                for t in range(size):
                    waiting[t], nodes[t] = t, roots[tree]
                # The rows go down a level together, so no turn has to be guessed or waited for.
                count = size if roots[tree] >= 0 else 0
                while count:
                    going, count = count, 0
                    for at in range(going):
                        t = waiting[at]
                        node = nodes[t]
                        value = x[first + t, reads[node]]
                        if sets[node] < 0:
                            goes_left = value <= thresholds[node]
                        else:
                            goes_left = members[sets[node], <Py_ssize_t>value] != 0
                        node = right[node] ^ ((left[node] ^ right[node]) & -goes_left)
                        nodes[t], waiting[count] = node, t
                        count += node >= 0
                for t in range(size):
                    total[first + t, scores[tree]] += leaves[-1 - nodes[t]]


cdef _indices(array):
    return array.astype("int32", order="C", copy=False)


cdef _numbers(array):
    return array.astype(float, order="C", copy=False)
