"""Featurizers that look words up in an attribute dictionary."""

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from auction_core import Feature, Featurizer, View
from featurizers.dictionary import lookup
from featurizers.dictionary.settings import Aspect

if TYPE_CHECKING:
    from featurizers import AttributeDictionary


class _FromDictionary(Featurizer):
    dictionary: Path | None = None
    """A dictionary, or a file of word vectors. By default the built-in English dictionary if it
    covers the training text, and otherwise one built from that text."""
    column: str = "word"
    """The column of words."""

    def _chosen(self, view: View) -> "AttributeDictionary":
        """Featurizers share `view.state`, so each dictionary is loaded or built once."""
        key = f"dictionary {self.dictionary} for {self.column}"
        if key not in view.state:
            words = view.values(view.column(self.column)).tolist()
            edges = [0, *(np.flatnonzero(np.diff(view.values(view.sequences))) + 1), len(words)]
            sentences = [words[start:stop] for start, stop in pairwise(edges)]
            view.state[key] = lookup.choose_dictionary(self.dictionary, sentences)
        return view.state[key]


class LatentStates(_FromDictionary):
    """Each word's latent state: a block of its coordinates in the attribute dictionary."""

    kind = "states"
    bundles: tuple[Aspect, ...] = Field(default=("word",), min_length=1)
    """Aspects: `word` is UD; `left` and `right` are V1 and V2, the word as a neighbour."""
    spelling: bool = True
    """Give an unknown word a state from its spelling. Otherwise they all share one."""

    def features(self, view: View) -> list[Feature]:
        dictionary, words = self._chosen(view), view.column(self.column)
        blocks = [
            lookup.states(dictionary, words, aspect=aspect, spelling=self.spelling)
            for aspect in self.bundles
        ]
        return list(dict.fromkeys(blocks))


class Usage(_FromDictionary):
    """How the dictionary's corpus used each word: how often, and how often with capitals."""

    kind = "usage"

    def features(self, view: View) -> list[Feature]:
        return [lookup.word_statistics(self._chosen(view), view.column(self.column))]


COMPONENTS = (LatentStates, Usage, *lookup.TRANSFORMS)
