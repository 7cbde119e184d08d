"""The loops that work out the rows of words, written as `_api/tracing.py` describes."""

from itertools import product

from auction_core._runtime.tracing import Bytes, Code, Int, Ints, Singles, Value

PARTS = 2
_TOGETHER = 4


def add_rows(code: Code, total: Singles, rows: Ints, pieces: Ints) -> None:
    """Add rows of several matrices, which stay where the model holds them.

    A piece is a matrix's address, height and width, the row of `rows` that picks from it, and a
    column of `total`. A pick that is outside the matrix adds nothing.
    """
    for piece in code.range(0, pieces.size()):
        address, height, width, picks, column = (pieces[piece, at] for at in range(5))
        weights = code.singles_at(address)
        for t in code.range(0, total.size()):
            row = rows[picks, t]
            with code.when(row > -1), code.when(row < height):
                for k in code.across(width):
                    total[t, k + column] += weights[k + row * width]


def product_of(code: Code, total: Singles, x: Singles, weights: Singles, start: Singles) -> None:
    """`total = start + x @ weights`, where `start` has one row or is `total`.

    Unlike BLAS, it rounds a row alike whatever rows come with it.
    """
    last, last_start = total.size() - 1, start.size() - 1
    for tile in code.tiles(total.size(1)):
        for block in code.range(0, (last + _TOGETHER) / _TOGETHER):
            rows = [(block * _TOGETHER + at).at_most(last) for at in range(_TOGETHER)]

            def step(j: Value, *sums: Value) -> tuple[Value, ...]:
                pairs = product([x[t, j] for t in rows], [weights[j, k] for k in tile])
                return tuple(s + a * b for s, (a, b) in zip(sums, pairs, strict=True))

            firsts = tuple(start[t.at_most(last_start), k] for t, k in product(rows, tile))
            sums = code.reduce(0, weights.size(), firsts, step)
            for place, value in zip(product(rows, tile), sums, strict=True):
                total[place] = value


def states_of(
    code: Code,
    vectors: Singles,
    places: Ints,
    codes: Bytes,
    levels: Singles,
    scales: Singles,
    choices: Bytes,
    summands: Singles,
    effects: Singles,
    shares: Singles,
    spelt: Int,
    held: Singles,
) -> None:
    """The arithmetic of `dictionary.states`. A place that is outside its table adds nothing.

    `levels` has the one or two numbers that each byte stands for, and `scales` their step and their
    centre. `shares` weigh a known word and the parts of an unknown one. `held` is room for a row.
    The rows after those of `codes` are sums, with 256 `summands` for each column of `choices`.
    """
    rank, each = vectors.size(1), levels.size(1)
    for t in code.range(0, vectors.size()):
        for k in code.across(rank):
            vectors[t, k] = 0
        with code.when(places[t, 0] < 0):
            for at in code.range(1 + PARTS, places.size(1) * spelt):
                clue = places[t, at]
                with code.when(clue > 0), code.when(clue < effects.size()):
                    for k in code.across(rank):
                        vectors[t, k] += effects[clue, k]
            for k in code.across(rank):
                vectors[t, k] += effects[0, k]
        for at in code.range(0, spelt * PARTS + 1):
            row, share = places[t, at], shares[at]
            with code.when(row > -1), code.when(row < codes.size()):
                for j in code.range(0, codes.size(1)):
                    byte = codes[row, j]
                    held[j * each], held[j * each + each - 1] = (
                        levels[byte, 0],
                        levels[byte, each - 1],
                    )
                for k in code.across(rank):
                    vectors[t, k] += share * (held[k] * scales[0, k] + scales[1, k])
            rough = row - codes.size()
            with code.when(rough > -1), code.when(rough < choices.size()):
                for group in code.range(0, choices.size(1)):
                    summand = group * 256 + choices[rough, group]
                    for k in code.across(rank):
                        vectors[t, k] += share * summands[summand, k]
        square = code.reduce(
            0, rank, shares[0].zero(), lambda k, s: s + vectors[t, k] * vectors[t, k]
        )
        with code.when(square > 0):
            length = square.root()
            for k in code.across(rank):
                vectors[t, k] /= length
