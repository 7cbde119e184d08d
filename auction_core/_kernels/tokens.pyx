"""The loops of a compiled tagger: over the new words of a text, and then over its tokens.

The scores of token t are at `source[picks[t], column:]`. `edges` rise from 0 to the number of
tokens, and cut them into sentences or documents.
"""

cimport cython
from libc.math cimport expf
from libc.stdint cimport int64_t, uint64_t

from auction_core._kernels cimport rows, runs

import numpy as np

cdef enum:
    # A product's sums for so many rows and columns fill the processor's vector registers.
    TILE_ROWS = 3
    TILE_COLUMNS = 32
    LINE = 16  # Floats in a line of the cache.


def keys_of(list tokens, const int64_t[::1] edges):
    """The tokens, with each of a sentence that is all in one case put in a tuple."""
    cdef list keys = tokens.copy()
    cdef Py_ssize_t run, t
    cdef bint capitals, small
    for run in range(edges.shape[0] - 1):
        capitals = small = False
        for t in range(edges[run], edges[run + 1]):
            capitals = capitals or tokens[t] != tokens[t].lower()
            small = small or tokens[t] != tokens[t].upper()
            if capitals and small:
                break
        else:
            for t in range(edges[run], edges[run + 1]):
                keys[t] = (tokens[t],)
    return keys


def look_up(dict index, list keys, int64_t[::1] found):
    """Put `index[key]` wherever `found` is negative. Returns the distinct keys that it lacks."""
    cdef dict missing = {}
    cdef Py_ssize_t t
    for t in range(len(keys)):
        if found[t] < 0:
            row = index.get(keys[t])
            if row is None:
                missing[keys[t]] = None
            else:
                found[t] = row
    return list(missing)


def columns_of(dict columns, list texts):
    """The column of each text, or -1."""
    return [columns.get(text, -1) for text in texts]


@cython.final
cdef class Matrix:
    """Dense weights. Unlike BLAS, its product rounds a row alike whatever rows come with it."""

    cdef const float[:, :, ::1] tiles
    cdef Py_ssize_t width

    def __init__(self, weights):
        height, self.width = weights.shape
        padded = np.pad(weights, [(0, 0), (0, -weights.shape[1] % TILE_COLUMNS)])
        tiles = padded.reshape(height, -1, TILE_COLUMNS).swapaxes(0, 1)
        # A vector that straddles two lines of the processor's cache takes two reads.
        room = np.empty(tiles.size + LINE, np.float32)
        aligned = room[-(room.ctypes.data // 4) % LINE :][: tiles.size].reshape(tiles.shape)
        aligned[:] = tiles
        self.tiles = aligned

    def add_product(self, float[:, ::1] total, const float[:, ::1] x):
        """total += x @ weights"""
        if (x.shape[0], x.shape[1], total.shape[1]) != (
            total.shape[0], self.tiles.shape[1], self.width
        ):
            raise ValueError(f"the weights do not fit a block of {x.shape[1]} columns")
        _add_product(total, x, self.tiles)


cdef rows.widely_vectorised _add_product(
    float[:, ::1] total, const float[:, ::1] x, const float[:, :, ::1] tiles
) noexcept nogil:
    cdef float sums[TILE_ROWS][TILE_COLUMNS]
    cdef Py_ssize_t tile, block, first, column, i, j, k, last = x.shape[0] - 1
    cdef float value
    for tile in range(tiles.shape[0]):
        column = tile * TILE_COLUMNS
        for block in range((x.shape[0] + TILE_ROWS - 1) // TILE_ROWS):
            first = block * TILE_ROWS
            for i in range(<Py_ssize_t>TILE_ROWS):
                for k in range(<Py_ssize_t>TILE_COLUMNS):
                    sums[i][k] = 0
            for j in range(tiles.shape[1]):
                for i in range(<Py_ssize_t>TILE_ROWS):
                    value = x[min(first + i, last), j]
                    for k in range(<Py_ssize_t>TILE_COLUMNS):
                        sums[i][k] += value * tiles[tile, j, k]
            for i in range(min(<Py_ssize_t>TILE_ROWS, x.shape[0] - first)):
                for k in range(min(<Py_ssize_t>TILE_COLUMNS, total.shape[1] - column)):
                    total[first + i, column + k] += sums[i][k]


@cython.final
cdef class Lookup:
    """The weights of one block of indicators, for the scores from `column` on.

    They stay where the model holds them. `place` says which of a word's values picks the row.
    """

    cdef const float[:, ::1] weights
    cdef Py_ssize_t place, column

    def __init__(self, Py_ssize_t place, Py_ssize_t column, weights):
        self.place, self.column = place, column
        self.weights = np.ascontiguousarray(weights, np.float32)


def add_lookups(float[:, ::1] total, list lookups, list values):
    """For each Lookup, add the rows that its value picks. A pick of -1 adds nothing."""
    cdef int64_t[::1] picks = np.empty(total.shape[0], np.int64)
    cdef Py_ssize_t t, place = -1
    cdef Lookup lookup
    for lookup in lookups:
        if lookup.place != place:
            place = lookup.place
            for t in range(total.shape[0]):
                picks[t] = (<list?>values[place])[t]
        _add_picked(total, lookup.column, lookup.weights, picks)


cdef rows.vectorised _add_picked(
    float[:, ::1] total, Py_ssize_t column, const float[:, ::1] weights, const int64_t[::1] picks
) noexcept nogil:
    cdef Py_ssize_t t, k
    for t in range(total.shape[0]):
        if 0 <= picks[t] < weights.shape[0]:
            for k in range(weights.shape[1]):
                total[t, column + k] += weights[picks[t], k]


def add_shifted(
    float[:, ::1] total,
    const float[:, ::1] source,
    const int64_t[::1] picks,
    const int64_t[::1] edges,
    list slots,
):
    """Each of `slots` is an offset along the run, and a column."""
    for offset, column in slots:
        _add_shifted(total, source, picks, column, edges, offset)


cdef rows.vectorised _add_shifted(
    float[:, ::1] total,
    const float[:, ::1] source,
    const int64_t[::1] picks,
    Py_ssize_t column,
    const int64_t[::1] edges,
    int64_t offset,
) noexcept nogil:
    cdef Py_ssize_t run, t
    for run in range(edges.shape[0] - 1):
        for t in range(edges[run] + max(-offset, 0), edges[run + 1] - max(offset, 0)):
            rows.add(total, t, 1, source, picks[t + offset], column)


def add_smooths(
    float[:, ::1] total,
    const float[:, ::1] source,
    const int64_t[::1] picks,
    const int64_t[::1] edges,
    list slots,
):
    """Each of `slots` is the `keep` and the `step` of a smooth, and a column."""
    cdef float[:, ::1] held = np.empty((1, total.shape[1]), np.float32)
    for keep, step, column in slots:
        runs.add_smooth[float](total, source, picks, column, held, edges, keep, step)


@cython.final
cdef class Mentions:
    """The groups of tokens that lie in one run and have the same `numbers[picks[t], column]`.

    Each number is a row of `numbers`.
    """

    cdef int64_t[::1] firsts, following

    def __init__(
        self,
        const int64_t[:, ::1] numbers,
        Py_ssize_t column,
        const int64_t[::1] picks,
        const int64_t[::1] edges,
    ):
        cdef Py_ssize_t size = picks.shape[0], count = 0, run, t, number, before
        # `latest` is the last token that had each number. It is not cleared, so it is checked.
        cdef int64_t[::1] room = np.empty(3 * size + numbers.shape[0], np.int64)
        cdef int64_t[::1] firsts = room[:size], following = room[size : 2 * size]
        cdef int64_t[::1] opens = room[2 * size : 3 * size], latest = room[3 * size :]
        for run in range(edges.shape[0] - 1):
            for t in range(edges[run], edges[run + 1]):
                number = numbers[picks[t], column]
                before, latest[number], following[t] = latest[number], t, -1
                opens[t] = not (edges[run] <= before < t and numbers[picks[before], column] == number)
                if not opens[t]:
                    following[before] = t
                    firsts[count] = before
                    count += opens[before]
        self.firsts, self.following = firsts[:count], following

    def add_means(
        self,
        float[:, ::1] total,
        const float[:, ::1] source,
        const int64_t[::1] picks,
        Py_ssize_t column,
    ):
        """Add to each token the mean over the others of its group."""
        if self.firsts.shape[0] == 0:
            return
        cdef float[:, ::1] held = np.empty((1, total.shape[1]), np.float32)
        runs.add_mentions[float](total, source, picks, column, held, self.firsts, self.following)


@cython.final
cdef class Combinations:
    """The weights of the combinations, such as pairs of words, of one Conjunction.

    Each of `digits` is an offset along the sentence, and a column of the words' numbers. They spell
    a cell in base `base`. The cells lie in a hash table with linear probing, at most half full.
    """

    cdef const int64_t[:, ::1] digits
    cdef const float[:, ::1] weights
    cdef int64_t[:, ::1] table  # A cell and its row of `weights`, or a row of -1 for none.
    cdef uint64_t base
    cdef int shift

    def __init__(self, digits, base, const int64_t[::1] cells, weights):
        bits = len(cells).bit_length() + 1
        self.digits, self.base, self.shift = np.array(digits, np.int64), base, 64 - bits
        self.weights, self.table = weights, np.full((1 << bits, 2), -1, np.int64)
        cdef Py_ssize_t row, at
        for row in range(cells.shape[0]):
            at = self.place(cells[row])
            self.table[at, 0], self.table[at, 1] = cells[row], row

    cdef inline Py_ssize_t place(self, uint64_t cell) noexcept nogil:
        """Where the cell is, or would be. The product's high bits depend on all of the cell's."""
        cdef Py_ssize_t at = cell * 0x9E3779B97F4A7C15ULL >> self.shift
        while self.table[at, 1] >= 0 and <uint64_t>self.table[at, 0] != cell:
            at = (at + 1) & (self.table.shape[0] - 1)
        return at


def add_combinations(
    float[:, ::1] total,
    const int64_t[:, ::1] numbers,
    const int64_t[::1] picks,
    const int64_t[::1] edges,
    list tables,
):
    """For each of the Combinations, add the weights of the cell that each token spells."""
    cdef int64_t[::1] found = np.empty(total.shape[0], np.int64)
    for table in tables:
        _add_combinations(total, numbers, picks, edges, table, found)


cdef rows.vectorised _add_combinations(
    float[:, ::1] total,
    const int64_t[:, ::1] numbers,
    const int64_t[::1] picks,
    const int64_t[::1] edges,
    Combinations table,
    int64_t[::1] found,
) noexcept:
    cdef Py_ssize_t run, t, digit, other
    cdef uint64_t cell
    for run in range(edges.shape[0] - 1):
        for t in range(edges[run], edges[run + 1]):
            cell = 0
            for digit in range(table.digits.shape[0]):
                cell, other = cell * table.base, t + table.digits[digit, 0]
                if edges[run] <= other < edges[run + 1]:
                    cell += numbers[picks[other], table.digits[digit, 1]]
            found[t] = cell
    # Each stage is a short loop of its own, so that its reads of memory overlap.
    for t in range(total.shape[0]):
        found[t] = table.table[table.place(found[t]), 1]
    for t in range(total.shape[0]):
        if found[t] >= 0:
            rows.add(total, t, 1, table.weights, found[t], 0)


def softmax(const float[:, :] scores, float lowest):
    """The probabilities of each row, whose scores count as no further than `lowest` from the best."""
    result = np.empty((scores.shape[0], scores.shape[1]), np.float32)
    cdef float[:, ::1] odds = result
    cdef Py_ssize_t t, k
    cdef float top, whole
    for t in range(scores.shape[0]):
        top, whole = scores[t, 0], 0
        for k in range(1, scores.shape[1]):
            top = max(top, scores[t, k])
        for k in range(scores.shape[1]):
            odds[t, k] = expf(max(scores[t, k] - top, lowest))
            whole += odds[t, k]
        rows.scale(odds, t, 1 / whole)
    return result
