"""Finds words, or their affixes, among the levels of a block of indicators."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

import numpy as np


cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    Py_UCS4 PyUnicode_READ_CHAR(object text, Py_ssize_t at)


@cython.final
cdef class Levels:
    """Gives the column of each word, or -1. A level that is listed twice has its last column.

    With an `affix` of n, only a word's first n characters count, and with -n only its last. No
    string is made of them, and a search reads two places in memory where a dict's reads four.
    """

    cdef uint32_t[::1] entries  # For each level: its column, its length and its characters.
    cdef uint32_t[::1] table  # Where each entry starts, or 0. It is at most a quarter full.
    cdef Py_ssize_t affix
    cdef int shift

    def __init__(self, levels, Py_ssize_t affix=0):
        bits, room = len(levels).bit_length() + 2, 1 + 2 * len(levels) + sum(map(len, levels))
        if room >> 32:
            raise ValueError("a block of indicators has too many levels")
        self.entries, self.table = np.zeros(room, np.uint32), np.zeros(1 << bits, np.uint32)
        self.affix, self.shift = affix, 64 - bits
        cdef Py_ssize_t column, length, k, start = 1
        for column, level in enumerate(levels):
            length = PyUnicode_GetLength(level)
            self.entries[start], self.entries[start + 1] = column, length
            for k in range(length):
                self.entries[start + 2 + k] = PyUnicode_READ_CHAR(level, k)
            self.table[self.place(level, 0, length)] = start
            start += 2 + length

    def __call__(self, list words not None):
        cdef list columns = []
        cdef Py_ssize_t whole, length, start
        for word in words:
            whole = PyUnicode_GetLength(word)
            length = min(whole, abs(self.affix)) if self.affix else whole
            start = self.table[self.place(word, whole - length if self.affix < 0 else 0, length)]
            columns.append(<int64_t>self.entries[start] if start else -1)
        return columns

    cdef Py_ssize_t place(self, text, Py_ssize_t first, Py_ssize_t length) noexcept:
        """Where in the table some characters are, or would be. It probes linearly."""
        cdef uint64_t mixed = <uint64_t>length << 24
        cdef Py_ssize_t k, at
        for k in range(first, first + length):
            mixed ^= mixed >> 32 ^ <uint64_t>PyUnicode_READ_CHAR(text, k)
            mixed *= 0x9E3779B97F4A7C15ULL
        at = mixed >> self.shift
        while self.table[at] and not self.holds(self.table[at], text, first, length):
            at = (at + 1) & (self.table.shape[0] - 1)
        return at

    cdef bint holds(self, Py_ssize_t start, text, Py_ssize_t first, Py_ssize_t length) noexcept:
        cdef Py_ssize_t k
        if self.entries[start + 1] != length:
            return False
        for k in range(length):
            if self.entries[start + 2 + k] != <uint32_t>PyUnicode_READ_CHAR(text, first + k):
                return False
        return True
