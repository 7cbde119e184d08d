"""The loops of a compiled tagger over the words that it has not met before."""

cimport cython
from libc.stdint cimport int64_t

from auction_core._kernels cimport rows
from auction_core._kernels.matrices cimport Matrix

import mmap

import numpy as np

cdef enum:
    AT_ONCE = 192  # So many words' intermediate values stay in the processor's cache.

cdef object zeros = np.zeros, in_order = np.ascontiguousarray, SINGLE = np.dtype("f")


@cython.final
cdef class WordCache:
    """A row of scores and of numbers for each key of `index`.

    Rows are only added, and one is listed in `index` only once it is complete. So threads share
    them with no lock, which a fork could have copied while it was held.
    """

    def __init__(self, Py_ssize_t size, Py_ssize_t width, Py_ssize_t numbers):
        self.index, self.size = {}, size
        # malloc would keep the pages of forgotten rows. A fork gets its own copy of these.
        pages = mmap.mmap(-1, 4 * size * width or 1, access=mmap.ACCESS_COPY)
        self.scores = np.ndarray((size, width), np.float32, pages)
        self.numbers = np.empty((size, numbers), np.int64)
        self.firsts = [{} for _ in range(numbers)]


def numbers_of(list columns):
    return [column + 1 for column in columns]


def split_columns(width, list columns, list flags):
    """The columns of indicators, `width` further on for the words that are flagged."""
    return [c + width if flag and c >= 0 else c for c, flag in zip(columns, flags, strict=True)]


def split_block(block, list flags):
    """An array's columns twice: for the words that are not flagged, and for those that are."""
    block = in_order(block, SINGLE)
    cdef const float[:, ::1] x = block if block.ndim == 2 else block[:, None]
    if x.shape[0] != len(flags):
        raise ValueError("there must be one flag for each row")
    result = zeros((x.shape[0], 2 * x.shape[1]), SINGLE)
    cdef float[:, ::1] halves = result
    cdef Py_ssize_t t, k, column
    for t in range(x.shape[0]):
        column = x.shape[1] if flags[t] else 0
        for k in range(x.shape[1]):
            halves[t, column + k] = x[t, k]
    return result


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


@cython.final
cdef class WordSteps:
    """Works out the rows of words. A key is a word, or a tuple of one if the word is flagged.

    The values begin with the list of words and the list of flags. Each of `steps` is a function
    and the places of its inputs among the values, and gives the next value. A word's scores are
    the `constant`, its `products` (each a place and a Matrix), and its `lookups`. Each of
    `numbered` is the place of a list and whether it is named: a word's number is then a row that
    has the same value, and otherwise the value itself.
    """

    cdef list steps, products, lookups, numbered
    cdef const float[:, ::1] constant

    def __init__(self, list steps, constant, list products, list lookups, list numbered):
        self.steps, self.constant = steps, constant
        self.products, self.lookups, self.numbered = products, lookups, numbered

    def cache(self, Py_ssize_t size):
        """An empty one, with room for so many words."""
        return WordCache(size, self.constant.shape[1], len(self.numbered))

    def learn(self, WordCache cache not None, list keys not None):
        """Add the keys to a cache that this made. False if it has too little room for them."""
        cdef Py_ssize_t first = cache.claimed, at
        if first + len(keys) > cache.size:
            return False
        cache.claimed += len(keys)  # No other thread has run since it was read.
        for at in range(0, len(keys), <Py_ssize_t>AT_ONCE):
            self.fill(cache, keys[at : at + AT_ONCE], first + at)
        return True

    cdef int fill(self, WordCache cache, list keys, Py_ssize_t first) except -1:
        cdef list values = self.values_of(keys), own, places
        cdef Py_ssize_t t, column
        self.score(cache.scores[first : first + len(keys)], values)
        places = list(range(first, first + len(keys)))
        for column, (place, named) in enumerate(self.numbered):
            own = _of_each(values[place], len(keys))
            for t in range(len(keys)):
                number = own[t]
                if named:
                    number = (<dict>cache.firsts[column]).setdefault(number, places[t])
                cache.numbers[first + t, column] = number
        for t in range(len(keys)):
            cache.index[keys[t]] = places[t]
        return 0

    cdef list values_of(self, list keys):
        cdef list words = [key[0] if type(key) is tuple else key for key in keys]
        cdef list values = [words, [type(key) is tuple for key in keys]], inputs
        for step, inputs in self.steps:
            if len(inputs) == 1:
                values.append(step(values[inputs[0]]))
            else:
                values.append(step(*[values[place] for place in inputs]))
        return values

    cdef int score(self, float[:, ::1] total, list values) except -1:
        cdef int64_t picks[AT_ONCE]
        cdef Py_ssize_t t, k, at = -1
        cdef Matrix matrix
        cdef Lookup lookup
        cdef list own
        for t in range(total.shape[0]):
            for k in range(total.shape[1]):
                total[t, k] = self.constant[0, k]
        for place, matrix in self.products:
            matrix.add_product(total, values[place])
        for lookup in self.lookups:
            if lookup.place != at:
                at = lookup.place
                own = _of_each(values[at], total.shape[0])
                for t in range(total.shape[0]):
                    picks[t] = own[t]
            _add_picked(total, lookup.column, lookup.weights, picks)
        return 0


cdef list _of_each(list value, Py_ssize_t words):
    if len(value) != words:
        raise ValueError("a step must give one value for each word")
    return value


cdef rows.vectorised _add_picked(
    float[:, ::1] total, Py_ssize_t column, const float[:, ::1] weights, const int64_t* picks
) noexcept nogil:
    """A pick of -1 adds nothing."""
    cdef Py_ssize_t t, k
    for t in range(total.shape[0]):
        if 0 <= picks[t] < weights.shape[0]:
            for k in range(weights.shape[1]):
                total[t, column + k] += weights[picks[t], k]
