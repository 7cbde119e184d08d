"""Featurizers that look words up in an attribute dictionary."""

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from auction_core import Feature, Featurizer, View
from featurizers.dictionary import choice, lookup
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
            view.state[key] = choice.choose_dictionary(self.dictionary, *self._sentences(view))
        return view.state[key]

    def _sentences(self, view: View) -> tuple[list[list[str]], np.ndarray | None]:
        """The sentences, and the original of each."""
        words = view.values(view.column(self.column)).tolist()
        edges = [0, *(np.flatnonzero(np.diff(view.values(view.sequences))) + 1), len(words)]
        originals = None if view.originals is None else view.originals[edges[:-1]]
        return [words[start:stop] for start, stop in pairwise(edges)], originals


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


class MoreStates(_FromDictionary):
    """A block of states for each further dictionary, to bid beside those of `dictionary`.

    The built-in English one is among them if another took its place, and it covers the text.
    """

    kind = "more_states"
    files: tuple[Path, ...] = ()
    """Further dictionaries, or files of word vectors."""
    unlabelled: Path | None = None
    """A file or a folder of text, from which to build one more."""
    english: bool = True
    """Whether the built-in English dictionary may be among them."""

    def features(self, view: View) -> list[Feature]:
        from featurizers import AttributeDictionary

        found = [(path.stem, AttributeDictionary.load(path)) for path in self.files]
        if self.unlabelled is not None:
            found.append((self.unlabelled.stem, AttributeDictionary.build(self.unlabelled)))
        found = [(name, choice.for_a_model(item, *self._sentences(view))) for name, item in found]
        if self.english and self.dictionary and choice.english_covers(self._sentences(view)[0]):
            found.append(("english", AttributeDictionary.english()))
        words = view.column(self.column)
        blocks = [lookup.states(item, words).named(f"{name}({words.name})") for name, item in found]
        main = blocks and lookup.states(self._chosen(view), words)
        return [block for block in dict.fromkeys(blocks) if block != main]


COMPONENTS = (LatentStates, MoreStates, Usage, *lookup.TRANSFORMS)
