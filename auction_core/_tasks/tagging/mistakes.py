"""A tagger's mistakes, each in its sentence."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span
from auction_core._tasks.tagging.inputs import bounds_of

_CONTEXT_TOKENS = 8
_COLUMNS = (
    *("sentence", "kind", "gold", "gold_label", "predicted", "predicted_label"),
    *("probability", "context"),
)


def mistakes(
    corpus: Corpus, gold: Collection[Span], found: Mapping[Span, float], right: set[Span]
) -> dict[str, Any]:
    """Columns with a row for each mistake, in the order of the text. Sentences count from 1."""
    bounds, tokens, rows = bounds_of(corpus), corpus.tokens, []

    def words(span: Span | None) -> tuple[str | None, str | None]:
        return (" ".join(tokens[span.start : span.end]), span.label) if span else (None, None)

    for given, called in _pairs(sorted(set(gold) - right), sorted(set(found) - right)):
        both = [span for span in (given, called) if span]
        start, end = min(span.start for span in both), max(span.end for span in both)
        sentence = int(np.searchsorted(bounds[:-1], start, "right"))
        before = tokens[max(bounds[sentence - 1], start - _CONTEXT_TOKENS) : start]
        after = tokens[end : min(bounds[sentence], end + _CONTEXT_TOKENS)]
        context = " ".join([*before, f"[[{' '.join(tokens[start:end])}]]", *after])
        chance = round(found[called], 4) if called else None
        row = sentence, _kind(given, called), *words(given), *words(called), chance, context
        rows.append((start, row))
    rows.sort(key=lambda pair: pair[0])
    return {name: [row[at] for _, row in rows] for at, name in enumerate(_COLUMNS)}


def _pairs(
    missed: Sequence[Span], false: Sequence[Span]
) -> Iterator[tuple[Span | None, Span | None]]:
    """Each missed span with each false one that it overlaps, and the rest alone."""
    starts, ends = [span.start for span in false], [span.end for span in false]
    paired: set[Span] = set()
    for span in missed:
        overlapping = false[bisect_left(ends, span.start + 1) : bisect_left(starts, span.end)]
        paired.update(overlapping)
        yield from ((span, other) for other in overlapping)
        if not overlapping:
            yield span, None
    yield from ((None, span) for span in false if span not in paired)


def _kind(given: Span | None, called: Span | None) -> str:
    if given is None or called is None:
        return "missed" if given else "spurious"
    return "wrong type" if given[:2] == called[:2] else "wrong edge"
