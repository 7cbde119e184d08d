"""A few numbers that describe a text as a whole."""

from collections.abc import Sequence

import numpy as np

from auction_core import Feature, Transform, View
from featurizers.documents._texts import OfTexts, Stream

_NAMES = (
    *("words", "characters", "distinct_words", "sentences", "names"),
    *("capitals", "numbers", "questions", "exclamations"),
)
_QUESTIONS, _EXCLAMATIONS = frozenset("?؟\uff1f"), frozenset("!\uff01")
_STOPS = _QUESTIONS | _EXCLAMATIONS | frozenset(".…।\u3002")


class Tallies(Transform):
    """log(1 + count) of each of `_NAMES`.

    A name is a run of capitalised words, not counting a sentence's first or any in full capitals.
    """

    kind = "tallies.v1"
    rowwise = True

    def apply(self, texts: np.ndarray) -> np.ndarray:
        stream = Stream.of(texts)
        traits = np.array([_traits(word) for word in stream.words], np.int32).reshape(-1, 8)
        word, size, stop, title, *others = (trait[stream.codes] for trait in traits.T)
        first = np.diff(stream.rows, prepend=-1) > 0
        opens = (first | (np.roll(stop, 1) > 0)) & (stop == 0)
        named = (title > 0) & ~opens
        tallies = [word, size, opens, named & ~(np.roll(named, 1) & ~first), *others]
        counts = [np.bincount(stream.rows, tally, stream.texts) for tally in tallies]
        counts.insert(2, (stream.counts() > 0) @ traits[:, 0])
        return np.log1p(np.column_stack(counts))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(_NAMES)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"summary({inputs[0].name})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"log_{_NAMES[index]}({inputs[0].name})"


def _traits(token: str) -> tuple[int, ...]:
    return (
        any(map(str.isalnum, token)),
        len(token),
        token in _STOPS,
        token[:1].isupper() and not token.isupper(),
        len(token) > 1 and token.isupper(),
        token[:1].isdigit(),
        token in _QUESTIONS,
        token in _EXCLAMATIONS,
    )


class Summary(OfTexts):
    """For each text, the logs of its counts of words, sentences, names, numbers and the like."""

    kind = "summary"

    def features(self, view: View) -> list[Feature]:
        return [Tallies().of(text) for text in self._texts(view)]


COMPONENTS = (Summary, Tallies)
