"""The loops over a text's tokens, written as `_api/tracing.py` describes.

The width of `total` is a multiple of TILE. The scores of token t are at `source[rows[t], column:]`.
`edges` rise from 0 to the number of tokens, and cut them into sentences or documents.
"""

from auction_core._runtime.tracing import Code, Int, Ints, Singles, Value

SCATTER = 0x1E3779B97F4A7C15
"""Multiplying by this spreads a number over the high bits of the product."""
PROBES = 2


def add_shifted(
    code: Code, total: Singles, source: Singles, rows: Ints, edges: Ints, slots: Ints
) -> None:
    """Each of `slots` is an offset along the run, and a column."""
    for start, stop in code.runs(edges):
        for slot in code.range(0, slots.size()):
            offset, column = slots[slot, 0], slots[slot, 1]
            for t in code.range((start - offset).at_least(start), (stop - offset).at_most(stop)):
                row = rows[t + offset]
                for k in code.along(total.size(1)):
                    total[t, k] += source[row, k + column]


def add_smooths(
    code: Code,
    total: Singles,
    source: Singles,
    rows: Ints,
    edges: Ints,
    slots: Ints,
    shares: Singles,
) -> None:
    """Each of `slots` is a step, 1 or -1, and a column. Its `shares` are those of the smooth so far
    and of the last token."""
    for slot in code.range(0, slots.size()):
        step, column, keep, fresh = slots[slot, 0], slots[slot, 1], shares[slot, 0], shares[slot, 1]
        for start, stop in code.runs(edges):
            first = (step > 0).choose(start, stop - 1)
            for tile in code.tiles(total.size(1)):

                def move(passed: Value, *before: Value) -> tuple[Value, ...]:
                    t = first + passed * step
                    row, after = rows[t - step], []
                    for k, smooth in zip(tile, before, strict=True):
                        after.append(keep * smooth + fresh * source[row, k + column])
                        total[t, k] += after[-1]
                    return tuple(after)

                code.reduce(1, stop - start, tuple(total[first, k].zero() for k in tile), move)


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
    """The mean over the other tokens of each token's group. `sums` is room for their sums."""
    for summed in (False, True):
        for t in code.range(0, total.size()):
            first, row = groups[t, 0], rows[t]
            others = groups[first, 1] - 1
            with code.when(others > 0):
                for k in code.along(total.size(1)):
                    own = source[row, k + column]
                    if summed:
                        total[t, k] += (sums[first, k] - own) / others
                    else:
                        sums[first, k] = (t > first).choose(sums[first, k] + own, own)


def add_joints(
    code: Code,
    total: Singles,
    found: Ints,
    numbers: Ints,
    rows: Ints,
    edges: Ints,
    joints: Ints,
    digits: Ints,
    buckets: Ints,
    cells: Ints,
    weights: Singles,
) -> None:
    """Add the weights of the cell that each token spells, as `joints.py` lays them out.

    Each stage is a loop of its own with few branches, so that its reads of memory overlap.
    """
    for joint in code.range(0, joints.size()):
        first_digit, last_digit, base, shift, first_bucket = (joints[joint, at] for at in range(5))
        for t in code.range(0, total.size()):
            found[t, 0] = 0
        for digit in code.range(first_digit, last_digit):
            offset, column = digits[digit, 0], digits[digit, 1]
            for start, stop in code.runs(edges):
                for t in code.range(start, stop):
                    inside = (t + offset).at_least(start).at_most(stop - 1)
                    value = inside.equals(t + offset).choose(numbers[rows[inside], column], 0)
                    found[t, 0] = found[t, 0] * base + value
        for t in code.range(0, total.size()):
            bucket = ((found[t, 0] * SCATTER) >> shift) + first_bucket
            found[t, 1], found[t, 2] = buckets[bucket], buckets[bucket + 1]
        for t in code.range(0, total.size()):
            cell, first = found[t, 0], found[t, 1]

            def probe(at: Value, row: Value | int) -> Value:
                return cells[at, 0].equals(cell).choose(cells[at, 1], 0).at_least(row)

            row: Value | int = 0
            for ahead in range(PROBES):
                row = probe(first + ahead, row)
            found[t, 0] = code.reduce(first + PROBES, found[t, 2], row, probe)
        for t in code.range(0, total.size()):
            row = found[t, 0]
            for k in code.along(total.size(1)):
                total[t, k] += weights[row, k]


def share_out(code: Code, odds: Singles) -> None:
    """Divide each row by its sum."""
    for t in code.range(0, odds.size()):
        whole = code.reduce(1, odds.size(1), odds[t, 0], lambda k, so_far: so_far + odds[t, k])
        for k in code.across(odds.size(1)):
            odds[t, k] /= whole
