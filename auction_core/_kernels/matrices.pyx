"""Products with a tagger's dense weights.

Unlike BLAS, they round a row alike whatever rows come with it, and cost little on a few rows.
"""

cimport cython
from libc.math cimport INFINITY

from auction_core._kernels cimport rows

import numpy as np

cdef enum:
    # A product's sums for so many rows and columns fill the processor's vector registers.
    TILE_ROWS = 4
    TILE_COLUMNS = 32
    BAND = 8 * TILE_ROWS  # So many rows use a tile while it is in the nearest cache.
    LINE = 16  # Floats in a line of the cache.

ctypedef float[TILE_COLUMNS] Lanes

cdef object ndarray = np.ndarray, in_order = np.ascontiguousarray, SINGLE = np.dtype("f")


@cython.final
cdef class Matrix:
    """The weights of a block, which may turn out to be an array or a sparse array."""

    def __init__(self, weights):
        height, self.width = weights.shape
        padded = np.pad(weights, [(0, 0), (0, -weights.shape[1] % TILE_COLUMNS)])
        tiles = padded.reshape(height, -1, TILE_COLUMNS).swapaxes(0, 1)
        # A vector that straddles two lines of the processor's cache takes two reads.
        room = np.empty(tiles.size + LINE, np.float32)
        aligned = room[-(room.ctypes.data // 4) % LINE :][: tiles.size].reshape(tiles.shape)
        aligned[:] = tiles
        self.tiles, self.weights = aligned, weights

    cdef const float[:, ::1] operand(self, block):
        block = in_order(block if isinstance(block, ndarray) else block.toarray(), SINGLE)
        cdef const float[:, ::1] x = block if block.ndim == 2 else block[:, None]
        if x.shape[1] != self.tiles.shape[1]:
            raise ValueError(f"the weights do not fit a block of {x.shape[1]} columns")
        return x

    cdef int add_product(self, float[:, ::1] total, block) except -1:
        """total += block @ weights"""
        if not isinstance(block, ndarray):
            sums = np.asarray(total)
            sums += block @ self.weights
            return 0
        cdef const float[:, ::1] x = self.operand(block)
        if x.shape[0] != total.shape[0] or self.width != total.shape[1]:
            raise ValueError(f"the scores do not fit a block of {x.shape[0]} rows")
        _add_product(total, x, self.tiles)
        return 0


cdef inline void _multiply(
    Lanes* sums,
    const float[:, ::1] x,
    Py_ssize_t first,
    const float[:, :, ::1] tiles,
    Py_ssize_t tile,
) noexcept nogil:
    """The product of a tile and the rows of x from `first`. The last stands for any after it."""
    cdef Py_ssize_t i, j, k, last = x.shape[0] - 1
    cdef float weight
    cdef float values[TILE_ROWS]
    for i in range(<Py_ssize_t>TILE_ROWS):
        for k in range(<Py_ssize_t>TILE_COLUMNS):
            sums[i][k] = 0
    for j in range(tiles.shape[1]):
        for i in range(<Py_ssize_t>TILE_ROWS):
            values[i] = x[min(first + i, last), j]
        for k in range(<Py_ssize_t>TILE_COLUMNS):
            weight = tiles[tile, j, k]
            for i in range(<Py_ssize_t>TILE_ROWS):
                sums[i][k] += values[i] * weight


cdef rows.widely_vectorised _add_product(
    float[:, ::1] total, const float[:, ::1] x, const float[:, :, ::1] tiles
) noexcept nogil:
    cdef Lanes sums[TILE_ROWS]
    cdef Py_ssize_t tile, block, first, column, i, k
    for tile in range(tiles.shape[0]):
        column = tile * TILE_COLUMNS
        for block in range((x.shape[0] + TILE_ROWS - 1) // TILE_ROWS):
            first = block * TILE_ROWS
            _multiply(sums, x, first, tiles, tile)
            for i in range(min(<Py_ssize_t>TILE_ROWS, x.shape[0] - first)):
                for k in range(min(<Py_ssize_t>TILE_COLUMNS, total.shape[1] - column)):
                    total[first + i, column + k] += sums[i][k]


@cython.final
cdef class Nearest:
    """Gives the number of the centre that is nearest to each row. The first wins a tie."""

    cdef Matrix centres
    cdef const float[:, ::1] starts

    def __init__(self, centres):
        self.centres = Matrix(centres.T)
        starts = np.float32(np.square(centres).sum(axis=1) / -2)
        spare = 0, -starts.size % <object>TILE_COLUMNS
        self.starts = np.pad(starts, spare, constant_values=-np.inf).reshape(-1, TILE_COLUMNS)

    def __call__(self, block):
        cdef const float[:, ::1] x = self.centres.operand(block)
        cdef int found[BAND]
        cdef Py_ssize_t first, size, i
        cdef list nearest = []
        for first in range(0, x.shape[0], <Py_ssize_t>BAND):
            size = min(<Py_ssize_t>BAND, x.shape[0] - first)
            _find_nearest(found, x[first : first + size], self.centres.tiles, self.starts)
            for i in range(size):
                nearest.append(found[i])
        return nearest


cdef rows.widely_vectorised _find_nearest(
    int* found, const float[:, ::1] x, const float[:, :, ::1] tiles, const float[:, ::1] starts
) noexcept nogil:
    """For at most BAND rows. Each column of the tiles keeps its own best tile until the end."""
    cdef Lanes sums[TILE_ROWS]
    cdef Lanes tops[BAND]
    cdef int owners[BAND][TILE_COLUMNS]
    cdef Py_ssize_t tile, block, first, i, k, blocks = (x.shape[0] + TILE_ROWS - 1) // TILE_ROWS
    cdef float closeness, top
    cdef int owner
    for i in range(blocks * TILE_ROWS):
        for k in range(<Py_ssize_t>TILE_COLUMNS):
            tops[i][k], owners[i][k] = -INFINITY, 0
    for tile in range(tiles.shape[0]):
        for block in range(blocks):
            first = block * TILE_ROWS
            _multiply(sums, x, first, tiles, tile)
            for i in range(<Py_ssize_t>TILE_ROWS):
                for k in range(<Py_ssize_t>TILE_COLUMNS):
                    closeness = starts[tile, k] + sums[i][k]
                    top = tops[first + i][k]
                    # The owners only rise, so a maximum does what a branch would.
                    owner = <int>tile * (closeness > top)
                    owners[first + i][k] = max(owners[first + i][k], owner)
                    tops[first + i][k] = closeness if closeness > top else top
    for i in range(x.shape[0]):
        top, found[i] = -INFINITY, 0
        for k in range(<Py_ssize_t>TILE_COLUMNS):
            owner = owners[i][k] * TILE_COLUMNS + k
            if tops[i][k] > top or (tops[i][k] == top and owner < found[i]):
                top, found[i] = tops[i][k], owner
