"""The loops of a compiled tagger, written as `_api/tracing.py` describes.

Those that add to `total` read the scores of token t at `source[rows[t], column:]`. `edges` rise
from 0 to the number of tokens, and cut them into sentences or documents.
"""

from auction_core._api.tracing import Code, Int, Ints, Singles, Value

SCATTER = 0x1E3779B97F4A7C15
"""Multiplying by this spreads a number over the high bits of the product."""
TILE = 32
"""`add_product` is quickest if the number of columns is a multiple of this."""
_TOGETHER = 3


def add_shifted(
    code: Code, total: Singles, source: Singles, rows: Ints, edges: Ints, slots: Ints
) -> None:
    """Each of `slots` is an offset along the run, and a column."""
    for start, stop in code.runs(edges):
        for slot in code.range(0, slots.size()):
            offset, column = slots[slot, 0], slots[slot, 1]
            for t in code.range((start - offset).at_least(start), (stop - offset).at_most(stop)):
                row = rows[t + offset]
                for k in code.across(total.size(1)):
                    total[t, k] += source[row, k + column]


def add_smooth(
    code: Code,
    total: Singles,
    source: Singles,
    rows: Ints,
    edges: Ints,
    column: Int,
    step: Int,
    shares: Singles,
    state: Singles,
) -> None:
    """`shares` are those of the smooth so far, and of the last token."""
    keep, fresh = shares[0], shares[1]
    for start, stop in code.runs(edges):
        first = (step > 0).choose(start, stop - 1)
        for k in code.across(total.size(1)):
            state[k] = 0
        for passed in code.range(1, stop - start):
            t = first + passed * step
            row = rows[t - step]
            for k in code.across(total.size(1)):
                state[k] = smooth = keep * state[k] + fresh * source[row, k + column]
                total[t, k] += smooth


def find_mentions(
    code: Code, groups: Ints, numbers: Ints, rows: Ints, edges: Ints, column: Int, seen: Ints
) -> None:
    """For each token: the first in its run that has its number, and there, how many have.

    `seen` has a place for each number. It need not be cleared, as what it says is checked.
    """
    for start, stop in code.runs(edges):
        for t in code.range(start, stop):
            number = numbers[rows[t], column]
            guess = seen[number].at_least(start).at_most(t)
            groups[t, 0], groups[t, 1] = t, 0
            first = numbers[rows[guess], column].equals(number).choose(groups[guess, 0], t)
            seen[number] = groups[t, 0] = first
            groups[first, 1] += 1


def add_mentions(
    code: Code,
    total: Singles,
    source: Singles,
    rows: Ints,
    groups: Ints,
    column: Int,
    sums: Singles,
) -> None:
    """The mean over the other tokens of each token's group. `sums` starts at zero."""
    for summed in (False, True):
        for t in code.range(0, total.size()):
            first, row = groups[t, 0], rows[t]
            others = groups[first, 1] - 1
            with code.when(others > 0):
                for k in code.across(total.size(1)):
                    if summed:
                        total[t, k] += (sums[first, k] - source[row, k + column]) / others
                    else:
                        sums[first, k] += source[row, k + column]


def add_joint(
    code: Code,
    total: Singles,
    numbers: Ints,
    rows: Ints,
    edges: Ints,
    digits: Ints,
    base: Int,
    shift: Int,
    buckets: Ints,
    cells: Ints,
    weights: Singles,
) -> None:
    """The weights of the cell that `digits`, each an offset and a column of `numbers`, spell.

    The cells whose hash is h lie from `buckets[h]` to `buckets[h + 1]`.
    """
    for start, stop in code.runs(edges):
        for t in code.range(start, stop):

            def spell(digit: Value, cell: Value) -> Value:
                wanted = t + digits[digit, 0]
                inside = wanted.at_least(start).at_most(stop - 1)
                value = numbers[rows[inside], digits[digit, 1]]
                return cell * base + inside.equals(wanted).choose(value, 0)

            cell = code.reduce(0, digits.size(), 0, spell)
            bucket = (cell * SCATTER) >> shift
            for at in code.range(buckets[bucket], buckets[bucket + 1]):
                with code.when(cells[at].equals(cell)):
                    for k in code.across(total.size(1)):
                        total[t, k] += weights[at, k]


def add_rows(code: Code, total: Singles, weights: Singles, rows: Ints, columns: Ints) -> None:
    """Add `weights[rows]`, or nothing for -1, in equal pieces that start at `columns`."""
    width = weights.size(1) / columns.size()
    for t in code.range(0, total.size()):
        row = rows[t]
        with code.when(row > -1):
            for piece in code.range(0, columns.size()):
                column = columns[piece]
                for k in code.across(width):
                    total[t, k + column] += weights[row, k + piece * width]


def add_product(code: Code, total: Singles, x: Singles, weights: Singles) -> None:
    """`total += x @ weights`. Unlike BLAS, it rounds a row alike whatever rows come with it."""
    last = total.size() - 1
    for k in code.across(total.size(1), TILE):
        for block in code.range(0, (last + _TOGETHER) / _TOGETHER):
            rows = [(block * _TOGETHER + at).at_most(last) for at in range(_TOGETHER)]

            def step(j: Value, *sums: Value) -> tuple[Value, ...]:
                weight = weights[j, k]
                return tuple(s + x[t, j] * weight for s, t in zip(sums, rows, strict=True))

            sums = code.reduce(0, weights.size(), tuple(total[t, k] for t in rows), step)
            for t, value in zip(rows, sums, strict=True):
                total[t, k] = value
