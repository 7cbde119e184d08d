"""`spelling.assemble` as one loop, for a tagger that meets a few new words at a time."""

from libc.math cimport sqrtf
from libc.stdint cimport int8_t, int32_t, uint8_t

import numpy as np

cdef object zeros = np.zeros, SINGLE = np.dtype("f")


cdef class Assembler:
    """The tables of a StateTable. A place that lies outside its table adds nothing.

    The rows after those of `known` are sums, with 256 `summands` for each column of `choices`.
    `shares` weigh a known word, and then each part of an unknown one.
    """

    cdef const uint8_t[:, ::1] codes, choices
    cdef const float[::1] centre, step, shares
    cdef const float[:, ::1] effects
    cdef const float[:, :, ::1] summands
    cdef bint halves
    cdef tuple arguments

    def __init__(self, known, choices, summands, effects, shares):
        self.arguments, rank = (known, choices, summands, effects, shares), len(known.step)
        known.check(len(known.codes), rank)
        if (
            summands.shape != (choices.shape[1], 256, rank)
            or effects.shape[1:] != (rank,)
            or not len(effects)
        ):
            raise ValueError("the vectors of a dictionary do not fit its scales")
        self.codes = np.ascontiguousarray(known.codes).view(np.uint8)
        self.halves = known.codes.dtype == np.uint8
        self.choices = np.ascontiguousarray(choices, np.uint8)
        self.centre, self.step, self.summands, self.effects, self.shares = [
            np.ascontiguousarray(part, np.float32)
            for part in (known.centre, known.step, summands, effects, shares)
        ]

    def __reduce__(self):
        return Assembler, self.arguments

    def __call__(self, const int32_t[:, :] places):
        """The unit vector of each located word."""
        cdef Py_ssize_t rank = self.step.shape[0], parts = self.shares.shape[0], t, at, k
        if places.shape[1] < parts:
            raise ValueError("these are not the places of words in a dictionary")
        result = zeros((places.shape[0], rank), SINGLE)
        cdef float[:, ::1] vectors = result
        cdef float* vector
        cdef float square
        with nogil:
            for t in range(places.shape[0]):
                vector = &vectors[t, 0]
                if places[t, 0] >= 0:
                    self.add_word(vector, places[t, 0], 1)
                else:
                    for at in range(parts, places.shape[1]):
                        if 0 < places[t, at] < self.effects.shape[0]:
                            _add(vector, 1, &self.effects[places[t, at], 0], rank)
                    _add(vector, 1, &self.effects[0, 0], rank)
                    for at in range(1, parts if self.effects.shape[0] > 1 else 0):
                        self.add_word(vector, places[t, at], self.shares[at])
                square = 0
                for k in range(rank):
                    square += vector[k] * vector[k]
                for k in range(rank if square > 0 else 0):
                    vector[k] /= sqrtf(square)
        return result

    cdef void add_word(self, float* vector, Py_ssize_t row, float share) noexcept nogil:
        cdef Py_ssize_t rank = self.step.shape[0], rough = row - self.codes.shape[0], group, k
        cdef const float* step = &self.step[0]
        cdef const float* centre = &self.centre[0]
        cdef const uint8_t* codes
        if 0 <= row < self.codes.shape[0]:
            codes = &self.codes[row, 0]
            if not self.halves:
                for k in range(rank):
                    vector[k] += share * (<int8_t>codes[k] * step[k] + centre[k])
                return
            for k in range(rank // 2):
                vector[2 * k] += share * ((codes[k] >> 4) * step[2 * k] + centre[2 * k])
                vector[2 * k + 1] += share * ((codes[k] & 15) * step[2 * k + 1] + centre[2 * k + 1])
            for k in range(rank - rank % 2, rank):
                vector[k] += share * ((codes[k // 2] >> 4) * step[k] + centre[k])
        elif 0 <= rough < self.choices.shape[0]:
            for group in range(self.choices.shape[1]):
                _add(vector, share, &self.summands[group, self.choices[rough, group], 0], rank)


cdef inline void _add(float* vector, float share, const float* row, Py_ssize_t rank) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(rank):
        vector[k] += share * row[k]
