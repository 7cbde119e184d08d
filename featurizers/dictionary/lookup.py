"""Puts a dictionary into a model: the Transforms that look words up."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from auction_core import COMPILED, Feature, Transform
from auction_core.text import Tokenizer
from auction_core.transforms import OneHot
from featurizers.dictionary._places import CLUES, END, PARTS, PackedIndex, locate
from featurizers.dictionary.dictionary import AttributeDictionary
from featurizers.dictionary.quantized import Quantized
from featurizers.dictionary.rough import Mixed, Rough
from featurizers.dictionary.settings import Aspect
from featurizers.dictionary.spelling import (
    PART_WEIGHTS,
    assemble,
    number_clues,
)
from featurizers.dictionary.storage import pack_words, unpack_words

_STATISTICS = ("known", "log_count", "capitalized", "all_capitals")
_FULL = np.array(255, np.float32)
_EXACT_WORDS = 10_000
_STEPS = 128  # A model file packs multiples of one over this.


class Locate(Transform):
    """Where each token stands in a dictionary. All its aspects share this one step."""

    kind = "dictionary.locate.v1"
    rowwise = True
    words: np.ndarray
    clues: np.ndarray
    lowercase: bool
    fold_digits: bool

    @cached_property
    def _numbers(self) -> tuple[PackedIndex, dict[str, int]]:
        return PackedIndex(self.words), number_clues(unpack_words(self.clues))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(lowercase=self.lowercase, fold_digits=self.fold_digits)

    def apply(self, tokens: np.ndarray) -> np.ndarray:
        items = tokens.tolist()
        return self._places(items if all(items) else [token or "" for token in items])

    def _places(self, tokens: list[str]) -> np.ndarray:
        return locate(self._tokenizer.normalize(tokens), *self._numbers)

    def known_words(self) -> Sequence[str]:
        return unpack_words(self.words)

    def compacted(self, own: Feature, steps: Sequence[Feature]) -> dict[Feature, Transform]:
        """Spellings' effects are rounded. Exact vectors are kept only for the commonest words and
        for those that have indicators, unless the dictionary is too small to gain by that."""
        readers = {step: step.transform for step in steps if own in step.inputs}
        tables = {step: t._rounded() for step, t in readers.items() if type(t) is StateTable}
        counts = {step: t for step, t in readers.items() if type(t) is WordStatistics}
        needed = self._needed(steps)
        gains = all(table._gains((~needed).sum()) for table in tables.values())
        if not (tables and gains and len(tables) + len(counts) == len(readers)):
            return {**tables}
        order, exact = np.argsort(~needed, kind="stable"), needed.sum()
        words = pack_words(np.array(unpack_words(self.words), object)[order].tolist())
        fields = {name: getattr(self, name) for name in Locate.model_fields}
        fields["words"] = words
        return {
            own: Locate(**fields),
            **{step: table._reordered(order, exact) for step, table in tables.items()},
            **{step: table._reordered(order) for step, table in counts.items()},
        }

    def _needed(self, steps: Sequence[Feature]) -> np.ndarray:
        """Marks the commonest words, and those that the indicators' words take vectors from."""
        needed = np.arange(self._numbers[0].size) < _EXACT_WORDS
        if not needed.all():
            blocks = [step.transform for step in steps if isinstance(step.transform, OneHot)]
            rows = self._places([word for block in blocks for word in block.levels])[:, : 1 + PARTS]
            needed[rows[rows >= 0]] = True
        return needed

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 1 + PARTS + CLUES

    def describe(self, inputs: Sequence[Feature]) -> str:
        return inputs[0].name


class StateTable(Transform):
    """The unit vector of each located token. `effects` spells out those of unknown words."""

    kind = "dictionary.states.v1"
    rowwise = True
    bundle: Aspect
    codes: np.ndarray
    centre: np.ndarray
    step: np.ndarray
    effects: np.ndarray

    @cached_property
    def _assemble(self) -> Callable[[np.ndarray], np.ndarray]:
        known, effects = Quantized(self.codes, self.centre, self.step), self.effects.astype("f")
        choices, summands = self._rough()
        if COMPILED:
            from featurizers.dictionary import _vectors

            return _vectors.Assembler(known, choices, summands, effects, (1, *PART_WEIGHTS))
        rows = Mixed(known, choices, summands) if len(choices) else known
        return partial(assemble, known=rows, effects=effects)

    def apply(self, places: np.ndarray) -> np.ndarray:
        return self._assemble(places.astype(np.int32, copy=False))

    def _rough(self) -> tuple[np.ndarray, np.ndarray]:
        """The choices and the summands of the rows that are held roughly. Here there are none."""
        return np.empty((0, 0), np.uint8), np.empty((0, 256, len(self.step)), np.float32)

    def _rounded(self) -> "StateTable":
        """Adding zero clears the sign of -0.0, which a file could not pack as an integer."""
        effects = (np.rint(self.effects * np.float32(_STEPS)) / _STEPS + 0.0).astype(
            self.effects.dtype
        )
        fields = {name: getattr(self, name) for name in ("bundle", "codes", "centre", "step")}
        return StateTable(effects=effects, **fields)

    def _gains(self, rough: int) -> bool:
        return Rough.saves(rough, Quantized(self.codes, self.centre, self.step))

    def _reordered(self, order: np.ndarray, exact: int) -> "RoughStateTable":
        first = int(order[exact])
        rough = _rough_from(self, first)
        rough = rough._replace(choices=rough.choices[order[exact:] - first])
        fields = {name: getattr(self, name) for name in ("bundle", "centre", "step", "effects")}
        return RoughStateTable(codes=self.codes[order[:exact]], **fields, **rough._asdict())

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.step)

    def describe(self, inputs: Sequence[Feature]) -> str:
        symbol = {"word": "UD", "left": "V1", "right": "V2"}[self.bundle]
        return f"{symbol}({inputs[0].name})"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        words, clues = _sizes(inputs[0])
        (rank,) = self.step.shape
        Quantized(self.codes, self.centre, self.step).check(words - self._rough_rows, rank)
        return self.effects.shape in ((1, rank), (1 + clues, rank))

    @property
    def _rough_rows(self) -> int:
        return 0


@lru_cache(maxsize=1)
def _rough_from(table: StateTable, first: int) -> Rough:
    """This takes a second, and the folds of a validation all ask for the same."""
    return Rough.of(Quantized(table.codes, table.centre, table.step).rows(slice(first, None)))


class RoughStateTable(StateTable):
    """As `dictionary.states.v1`, with the rows after those of `codes` held as `rough.py` says."""

    kind = "dictionary.states.v2"
    choices: np.ndarray
    points: np.ndarray
    axes: np.ndarray
    mean: np.ndarray

    def _rough(self) -> tuple[np.ndarray, np.ndarray]:
        return self.choices, Rough(self.choices, self.points, self.axes, self.mean).summands()

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        groups, points, size = self.points.shape
        return (
            super().is_sound(inputs)
            and (self.choices.dtype, self.choices.shape[1:], points) == (np.uint8, (groups,), 256)
            and self.axes.shape == (groups, size, *self.step.shape)
            and self.mean.shape == self.step.shape
        )

    @property
    def _rough_rows(self) -> int:
        return len(self.choices)


class WordStatistics(Transform):
    """A row of `table`, in 255ths, for each located token. The last row is for unknown words."""

    kind = "dictionary.statistics.v1"
    rowwise = True
    table: np.ndarray

    def apply(self, places: np.ndarray) -> np.ndarray:
        return self.table.take(places[:, 0].astype(np.intp), 0).astype(np.float32) / _FULL

    def _reordered(self, order: np.ndarray) -> "WordStatistics":
        return WordStatistics(table=self.table[np.append(order, -1)])

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return self.table.shape[1]

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"statistics({inputs[0].name})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"{_STATISTICS[index]}({inputs[0].name})"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.table.shape == (_sizes(inputs[0])[0] + 1, len(_STATISTICS))


def _sizes(places: Feature) -> tuple[int, int]:
    """How many words and clues a Locate has."""
    locate: Any = places.transform
    words, clues = (own.tobytes().count(END) for own in (locate.words, locate.clues))
    return words, clues


TRANSFORMS = (Locate, StateTable, RoughStateTable, WordStatistics)


def states(
    dictionary: AttributeDictionary,
    tokens: Feature,
    *,
    aspect: Aspect = "word",
    spelling: bool = True,
) -> Feature:
    """The block `dictionary.vectors(tokens)`. Without `spelling`, unknown words share a vector.

    An aspect that the dictionary lacks gives the same Feature as "word".
    """
    contents, aspect = dictionary._contents, dictionary._stored(aspect)
    effects = contents.speller.effects(aspect)[: None if spelling else 1].astype(np.float16)
    transform = StateTable(bundle=aspect, effects=effects, **contents.aspects[aspect]._asdict())
    return transform.of(_locate(dictionary, tokens))


def word_statistics(dictionary: AttributeDictionary, tokens: Feature) -> Feature:
    """Four columns between 0 and 1: known, log count, and the shares capitalised and all capitals.

    An unknown word has the mean shares of the rarest tenth of the words.
    """
    contents = dictionary._contents
    logs = np.log1p(contents.counts.clip(min=1))
    known = np.column_stack([np.full(len(logs), 255), 255 * logs / logs.max(), contents.case])
    unknown = [0, 0, *contents.case[-(1 + len(logs) // 10) :].mean(axis=0)]
    table = np.rint(np.vstack([known, unknown])).astype(np.uint8)
    return WordStatistics(table=table).of(_locate(dictionary, tokens))


def _locate(dictionary: AttributeDictionary, tokens: Feature) -> Feature:
    contents = dictionary._contents
    return Locate(
        words=contents.packed_words,
        clues=pack_words(list(contents.speller.clues)),
        lowercase=contents.tokenizer.lowercase,
        fold_digits=contents.tokenizer.fold_digits,
    ).of(tokens)
