"""A whole text as the weighted mean of its words' latent states."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from auction_core import Feature, Transform, View
from featurizers.dictionary import lookup
from featurizers.dictionary.choice import choose_dictionary
from featurizers.documents._texts import OfTexts, Stream, token_lists


class MeanPool(Transform):
    """The sum of `weight * (state - centre)` over a text's tokens, brought to unit length.

    The word of rank r in the dictionary has weight r / (r + `common`), and an unknown word 1.
    Those of ranks beyond `last` have none.
    """

    kind = "pool.v1"
    rowwise = True
    locate: lookup.Locate
    states: lookup.StateTable
    common: float
    last: int
    centre: np.ndarray

    def apply(self, texts: np.ndarray) -> np.ndarray:
        stream = Stream.of(texts)
        states, weights = self.look_up(stream.words)
        # Double precision hides the order of the sum, which depends on the other texts.
        sums = stream.counts() @ (weights[:, None] * (states - self.centre))
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return (sums / np.where(lengths > 1e-5, lengths, np.inf)).astype(np.float32)

    def look_up(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's state and weight. An empty token, which marks a gap, has no weight."""
        tokens = np.fromiter(words, object, len(words))
        places = self.locate.apply(tokens)
        ranks = places[:, 0] + 1.0
        weights = np.where(ranks > 0, ranks / np.maximum(ranks + self.common, 1), 1.0)
        return self.states.apply(places), weights * (tokens != "") * (ranks <= self.last)

    def known_words(self) -> Sequence[str]:
        return self.locate.known_words()[: self.last]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.centre)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"pool({inputs[0].name})"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        places = self.locate.of(*inputs)
        return self.states.is_sound([places]) and self.centre.shape == self.states.step.shape


class Pooled(OfTexts):
    """For each text, a block with the mean of its words' coordinates in an attribute dictionary."""

    kind = "pooled"
    dictionary: Path | None = None
    """A dictionary, or a file of word vectors. By default the built-in English dictionary if it
    covers the training text, and otherwise one built from that text."""
    common: float = Field(default=100.0, ge=0)
    """About so many of the commonest words count for less than half. With 0, all count alike."""
    min_count: int = Field(default=0, ge=0)
    """Pass over words that the dictionary's corpus had less often. If that corpus is the training
    text, a rare word's state gives away its neighbours there."""

    def features(self, view: View) -> list[Feature]:
        texts = self._texts(view)
        states, counts = self._states(view, texts)
        last = int((counts >= self.min_count).sum())
        fields: dict[str, Any] = {"locate": states.inputs[0].transform, "states": states.transform}
        pool = MeanPool(**fields, common=self.common, last=last, centre=np.zeros(states.width))
        return [_centred(pool, view.values(text)).of(text) for text in texts]

    def _states(self, view: View, texts: Sequence[Feature]) -> tuple[Feature, np.ndarray]:
        """The dictionary is chosen once for all, by the whole texts that `texts` come from."""
        wholes = list(dict.fromkeys(map(_whole, texts)))
        key = f"pooled {self.dictionary} for {[whole.name for whole in wholes]}"
        if key not in view.state:
            lists = (tokens for whole in wholes for tokens in token_lists(view.values(whole)))
            originals = None if view.originals is None else np.tile(view.originals, len(wholes))
            dictionary = choose_dictionary(self.dictionary, lists, originals)
            view.state[key] = lookup.states(dictionary, wholes[0]), dictionary.counts
        return view.state[key]


def _whole(text: Feature) -> Feature:
    return _whole(text.inputs[0]) if text.inputs else text


def _centred(pool: MeanPool, texts: np.ndarray) -> MeanPool:
    """All texts have much in common, which would otherwise make up most of each vector."""
    stream = Stream.of(texts)
    states, weights = pool.look_up(stream.words)
    weights = weights * np.bincount(stream.codes, minlength=len(weights))
    centre = weights @ states / max(weights.sum(), 1e-12)
    return MeanPool(**{**dict(pool), "centre": centre})


COMPONENTS = (Pooled, MeanPool)
