"""The loops of a compiled tagger over the tokens of a text.

The scores of token t are at `source[picks[t], column:]`. `edges` rise from 0 to the number of
tokens, and cut them into sentences or documents.

Taking hold of an array costs as much as a loop over a sentence. So a Text and each Loop take hold
of theirs once, and a run of loops never goes back to Python.
"""

cimport cython
from libc.math cimport expf
from libc.stdint cimport int64_t, uint64_t

from auction_core._kernels cimport rows, runs
from auction_core._kernels.matrices cimport Matrix
from auction_core._kernels.words cimport WordCache

import numpy as np

cdef object empty = np.empty, SINGLE = np.dtype("f"), WHOLE = np.dtype(np.int64)


@cython.final
cdef class Text:
    """The state of one call. If `flagged`, the words of a sentence in one case have other rows."""

    cdef list keys
    cdef WordCache known
    cdef const int64_t[::1] sentences, documents
    cdef int64_t[::1] rows, own, spare  # Of each token: its word's row, its place, and room.
    cdef object array
    cdef float[:, :, ::1] sums  # The scores, and then those within each depth of moves.
    cdef float[:, ::1] held
    cdef readonly dict values
    cdef readonly object table

    def __init__(self, list tokens not None, sentences, documents, table, bint flagged):
        self.sentences, self.documents, self.table, self.values = sentences, documents, table, {}
        self.keys = _flagged(tokens, self.sentences) if flagged else tokens
        cdef int64_t[:, ::1] room = empty((3, len(tokens)), WHOLE)
        self.rows, self.own, self.spare = room[0], room[1], room[2]
        cdef Py_ssize_t t
        for t in range(len(tokens)):
            self.own[t] = t

    def look_up(self, WordCache known not None):
        """Take the words' rows from this cache. Returns the distinct keys that it lacks."""
        cdef dict missing = {}
        cdef bint is_other = known is not self.known
        cdef Py_ssize_t t
        self.known = known
        for t in range(self.rows.shape[0]):
            if is_other or self.rows[t] < 0:
                row = known.index.get(self.keys[t])
                self.rows[t] = -1 if row is None else row
                if row is None:
                    missing[self.keys[t]] = None
        return list(missing)

    def run(self, list steps, Py_ssize_t width, Py_ssize_t depth):
        """Once no key is lacking, add up the steps, within which moves lie at most so deep."""
        self.array = empty((1 + depth, self.rows.shape[0] + 1, width), SINGLE)
        self.sums = self.array
        self.held = self.sums[0, self.rows.shape[0] :]
        self.add_up(steps, 0)

    def scores(self, slice columns):
        """A copy of some columns of the scores so far."""
        return self.array[0, : self.rows.shape[0], columns].copy()

    cdef int add_up(self, list steps, Py_ssize_t depth) except -1:
        cdef float[:, ::1] total = self.sums[depth, : self.rows.shape[0]]
        cdef Py_ssize_t t
        for t in range(total.shape[0]):
            rows.clear(total, t)
        for step in steps:
            if isinstance(step, Loop):
                (<Loop>step).add(self, total, depth)
            else:
                step(self, self.array[depth, : total.shape[0]])
        return 0


cdef list _flagged(list tokens, const int64_t[::1] edges):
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


cdef class Loop:
    """A step that adds to the scores. Any other step is a function of the Text and the scores."""

    cdef int add(self, Text text, float[:, ::1] total, Py_ssize_t depth) except -1:
        raise NotImplementedError


cdef class Move(Loop):
    """Moves scores along the sentences, or along the documents.

    They are the sum of the `inner` steps or, if there are none, the rows of the words.
    """

    cdef list inner
    cdef bint in_documents

    def __init__(self, list inner, bint in_documents):
        self.inner, self.in_documents = inner, in_documents

    cdef int add(self, Text text, float[:, ::1] total, Py_ssize_t depth) except -1:
        cdef const int64_t[::1] edges = text.documents if self.in_documents else text.sentences
        if not self.inner:
            return self.move(text, total, text.known.scores, text.rows, edges)
        if depth + 1 >= text.sums.shape[0]:
            raise ValueError("the moves lie deeper than the text has room for")
        text.add_up(self.inner, depth + 1)
        return self.move(text, total, text.sums[depth + 1], text.own, edges)

    cdef int move(
        self,
        Text text,
        float[:, ::1] total,
        const float[:, ::1] source,
        const int64_t[::1] picks,
        const int64_t[::1] edges,
    ) except -1:
        raise NotImplementedError


@cython.final
cdef class Shifts(Move):
    """Each of `slots` is an offset along the run, and a column."""

    cdef list slots

    def __init__(self, list inner, bint in_documents, list slots):
        Move.__init__(self, inner, in_documents)
        self.slots = slots

    cdef int move(
        self,
        Text text,
        float[:, ::1] total,
        const float[:, ::1] source,
        const int64_t[::1] picks,
        const int64_t[::1] edges,
    ) except -1:
        for offset, column in self.slots:
            _add_shifted(total, source, picks, column, edges, offset)
        return 0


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


@cython.final
cdef class Smooths(Move):
    """Each of `slots` is the `keep` and the `step` of a smooth, and a column."""

    cdef list slots

    def __init__(self, list inner, bint in_documents, list slots):
        Move.__init__(self, inner, in_documents)
        self.slots = slots

    cdef int move(
        self,
        Text text,
        float[:, ::1] total,
        const float[:, ::1] source,
        const int64_t[::1] picks,
        const int64_t[::1] edges,
    ) except -1:
        for keep, step, column in self.slots:
            runs.add_smooth[float](total, source, picks, column, text.held, edges, keep, step)
        return 0


@cython.final
cdef class Means(Move):
    """The mean over the other tokens of the run whose words agree in the column `number`."""

    cdef Py_ssize_t number, column
    cdef tuple key

    def __init__(self, list inner, bint in_documents, Py_ssize_t number, Py_ssize_t column):
        Move.__init__(self, inner, in_documents)
        self.number, self.column, self.key = number, column, (Mentions, in_documents, number)

    cdef int move(
        self,
        Text text,
        float[:, ::1] total,
        const float[:, ::1] source,
        const int64_t[::1] picks,
        const int64_t[::1] edges,
    ) except -1:
        cdef Mentions groups = text.values.get(self.key)
        if groups is None:
            text.values[self.key] = groups = Mentions.__new__(Mentions)
            groups.find(text.known.numbers, self.number, text.rows, edges)
        runs.add_mentions[float](
            total, source, picks, self.column, text.held, groups.firsts, groups.following
        )
        return 0


@cython.final
cdef class Mentions:
    """The groups of tokens that lie in one run and have the same `numbers[picks[t], column]`.

    Each number is a row of `numbers`.
    """

    cdef int64_t[::1] firsts, following

    cdef int find(
        self,
        const int64_t[:, ::1] numbers,
        Py_ssize_t column,
        const int64_t[::1] picks,
        const int64_t[::1] edges,
    ) except -1:
        cdef Py_ssize_t size = picks.shape[0], count = 0, run, t, number, before
        cdef bint is_near
        # `latest` is the last token that had each number. It is not cleared, so it is checked.
        cdef int64_t[::1] room = empty(3 * size + numbers.shape[0], WHOLE)
        cdef int64_t[::1] firsts = room[:size], following = room[size : 2 * size]
        cdef int64_t[::1] opens = room[2 * size : 3 * size], latest = room[3 * size :]
        for run in range(edges.shape[0] - 1):
            for t in range(edges[run], edges[run + 1]):
                number = numbers[picks[t], column]
                before, latest[number], following[t] = latest[number], t, -1
                is_near = edges[run] <= before < t
                opens[t] = not (is_near and numbers[picks[before], column] == number)
                if not opens[t]:
                    following[before] = t
                    firsts[count] = before
                    count += opens[before]
        self.firsts, self.following = firsts[:count], following
        return 0


@cython.final
cdef class Combinations(Loop):
    """Adds the weights of the combination, such as a pair of words, that each token spells.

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

    cdef int add(self, Text text, float[:, ::1] total, Py_ssize_t depth) except -1:
        _add_combinations(total, text.known.numbers, text.rows, text.sentences, self, text.spare)
        return 0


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


@cython.final
cdef class Keep(Loop):
    """Adds nothing, but keeps a function of the text among its values."""

    cdef object place, value

    def __init__(self, place, value):
        self.place, self.value = place, value

    cdef int add(self, Text text, float[:, ::1] total, Py_ssize_t depth) except -1:
        text.values[self.place] = self.value(text)
        return 0


@cython.final
cdef class Weighted(Loop):
    """Adds the product of one of the text's values and a Matrix."""

    cdef object place
    cdef Matrix weights

    def __init__(self, place, Matrix weights not None):
        self.place, self.weights = place, weights

    cdef int add(self, Text text, float[:, ::1] total, Py_ssize_t depth) except -1:
        return self.weights.add_product(total, text.values[self.place])


def softmax(Py_ssize_t start, Py_ssize_t stop, float lowest, Text text not None):
    """The probabilities from some of the scores, which count as no further than `lowest` from the
    best."""
    cdef const float[:, :] scores = text.sums[0, : text.rows.shape[0], start:stop]
    result = empty((scores.shape[0], scores.shape[1]), SINGLE)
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
