"""The cues of a text: the words, phrases, affixes and shapes that a finding can be about."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.disclosure import NO_SOURCE, in_two_sources, sources_of
from auction_core._lazy import sparse

WORD, PHRASE, RULE, LIST = "word", "phrase", "rule", "list"
SHAPE, ENDING, BEGINNING = "shape", "ending", "beginning"
PREVIOUS, NEXT = "previous word", "next word"
FEWEST_UNITS = 7
"""A cue in fewer documents could never pass, and would only take a share of the level."""


class Cues(NamedTuple):
    """Cues of one kind."""

    kind: str
    texts: Sequence[str]
    present: Any
    """A CSC array of 0 and 1, with a row for each text or token and a column for each cue."""

    def only(self, kept: np.ndarray) -> "Cues":
        at = np.flatnonzero(kept)
        return Cues(self.kind, [self.texts[place] for place in at.tolist()], self.present[:, at])


class Slot(NamedTuple):
    """Something that each token has one of. `levels[0]` is "", for a token that has none."""

    codes: np.ndarray
    levels: Sequence[str]

    @classmethod
    def of(cls, values: Iterable[str]) -> "Slot":
        values = list(values)
        numbers = {value: at for at, value in enumerate(dict.fromkeys(chain([""], values)))}
        return cls(np.fromiter(map(numbers.get, values), np.int32, len(values)), list(numbers))

    def mapped(self, function: Callable[[str], str]) -> "Slot":
        new = Slot.of(level and function(level) for level in self.levels)
        return Slot(new.codes[self.codes], new.levels)

    def disclosed(self, texts: np.ndarray, originals: np.ndarray | None) -> "Slot":
        """Without the tokens that a model may not keep. `originals` is as in a Table."""
        if originals is None:
            return self
        sources = np.where(
            sources_of(self.levels, self.codes, texts) == NO_SOURCE, NO_SOURCE, originals
        )
        lower = self.mapped(str.lower)
        kept = in_two_sources(lower.codes, sources, len(lower.levels))[lower.codes]
        return Slot(np.where(kept & (sources != NO_SOURCE), self.codes, 0), self.levels)

    def shifted(self, offset: int, sequences: np.ndarray) -> "Slot":
        """The value so many tokens on, within the same sequence."""
        places = np.arange(len(self.codes)) + offset
        near = places.clip(0, len(places) - 1)
        inside = (near == places) & (sequences[near] == sequences)
        return Slot(np.where(inside, self.codes[near], 0), self.levels)

    def pairs(self, sequences: np.ndarray, fewest: int) -> "Slot":
        """Each token with the one before it, if that pair occurs so often."""
        before, size = self.shifted(-1, sequences).codes.astype(np.int64), len(self.levels)
        keys, codes, counts = np.unique(
            before * size + self.codes, return_inverse=True, return_counts=True
        )
        kept = (counts >= fewest) & (keys >= size) & (keys % size > 0)
        levels = [f"{self.levels[key // size]} {self.levels[key % size]}" for key in keys[kept]]
        return Slot((np.cumsum(kept) * kept)[codes], ["", *levels])

    def cues(self, kind: str, rows: np.ndarray | None = None, count: int = 0) -> Cues:
        """Of each token; or of `count` texts, given the text that each token is in."""
        if rows is None:
            rows, count = np.arange(len(self.codes)), len(self.codes)
        ones = np.ones(len(rows), np.float32)
        present = sparse.csc_array((ones, (rows, self.codes)), (count, len(self.levels)))[:, 1:]
        present.data[:] = 1
        return Cues(kind, self.levels[1:], present)


def name_of(kind: str, text: str) -> str:
    return text if kind in (WORD, PHRASE, RULE, LIST) else f"{kind}: {text}"


def cues_of_texts(
    columns: Sequence[Sequence[list[str]]], marks: np.ndarray | None, originals: np.ndarray | None
) -> list[Cues]:
    """The words and pairs of words in each row's lists of tokens, and those beside a marked one."""
    texts, count = list(chain.from_iterable(columns)), len(columns[0])
    lengths = np.fromiter(map(len, texts), int, len(texts))
    sequences = np.repeat(np.arange(len(texts)), lengths)
    words, rows = Slot.of(chain.from_iterable(texts)).mapped(str.lower), sequences % count
    words = words.disclosed(sequences, None if originals is None else originals[rows])
    found = [
        words.cues(WORD, rows, count),
        words.pairs(sequences, FEWEST_UNITS).cues(PHRASE, rows, count),
    ]
    if marks is not None:
        places = (np.cumsum(lengths) - lengths)[:count] + marks.astype(int)
        for kind, offset in ((PREVIOUS, -1), (NEXT, 1)):
            found.append(
                Slot(words.shifted(offset, sequences).codes[places], words.levels).cues(kind)
            )
    return found


def slots_of_tokens(
    tokens: Slot, shown: Slot, sequences: np.ndarray, fewest: int
) -> dict[str, list[Slot]]:
    """For each kind of cue that a token has, its slots. Whole words come from `shown` alone."""
    words, lower = shown.mapped(str.lower), tokens.mapped(str.lower)

    def affixes(form: str, cuts: Iterable[slice]) -> list[Slot]:
        def slot(cut: slice) -> Slot:
            return lower.mapped(lambda w: form.format(w[cut]) if len(w) > len(w[cut]) + 1 else "")

        return list(map(slot, cuts))

    return {
        WORD: [words],
        SHAPE: [tokens.mapped(shape_of)],
        ENDING: affixes("-{}", (slice(-size, None) for size in (2, 3, 4))),
        BEGINNING: affixes("{}-", [slice(3)]),
        PREVIOUS: [words.shifted(-1, sequences)],
        NEXT: [words.shifted(1, sequences)],
        PHRASE: [words.pairs(sequences, fewest)],
    }


def shape_of(token: str) -> str:
    """A few broad classes, which can be named in a sentence."""
    letters = "".join(filter(str.isalpha, token))
    if any(map(str.isdigit, token)):
        return "digits" if token.isdigit() else f"digits and {'letters' if letters else 'marks'}"
    if not letters:
        return "punctuation"
    if letters.isupper() and len(letters) > 1:
        case = "all capitals"
    elif letters[0].isupper():
        case = "a capital first"
    else:
        case = "no capitals" if letters == letters.lower() else "a capital inside"
    return f"{case}, with a hyphen" if "-" in token else case
