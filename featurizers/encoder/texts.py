"""A whole text as one vector, from a pretrained encoder."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from auction_core import Feature, View
from featurizers.documents._texts import OfTexts
from featurizers.encoder._own_settings import Pooling, own_settings
from featurizers.encoder._reading import Encoding, FromEncoder, Passage

if TYPE_CHECKING:
    from featurizers.encoder._network import Network

_LENGTH = 256
_SUBWORD_CHARACTERS = 20  # A generous bound, so that the rest of a long text is never split.
_CLOSING = re.compile(r"[.,;:!?%)\]]+|n['’]t|['’](?:s|re|ve|ll|d|m)?", re.IGNORECASE)
_OPENING = frozenset("([$")


class TextStates(Encoding):
    """The mean state of a text's first `length` subwords, at unit length. No text gives zeros."""

    kind = "encoder.texts.v1"
    rowwise = True
    length: int

    def apply(self, texts: np.ndarray) -> np.ndarray:
        strings = [t if isinstance(t, str) else joined(t or ()) for t in texts.tolist()]
        strings = [string.strip()[: _SUBWORD_CHARACTERS * self.length] for string in strings]
        present = np.flatnonzero([bool(string) for string in strings])
        result = np.zeros((len(strings), self.width), np.float32)
        passages = [(self._prepared(strings[at]),) for at in present]
        for places, states in self._states(passages, *self._settings()):
            result[present[places]] = states
        return result

    def _prepared(self, text: str) -> str:
        return text

    def _settings(self) -> tuple[int | str, ...]:
        return (self.length,)

    def _pooled(self, states: np.ndarray) -> np.ndarray:
        """From (layers, subwords, width) to (layers, width), in any unit."""
        return states.sum(axis=1)

    def _encode(
        self, network: "Network", passages: list[Passage]
    ) -> Iterator[tuple[int, np.ndarray]]:
        runs, owners = [], []
        for at, ids in enumerate(network.subwords([text for (text,) in passages])):
            ids = ids[: self.length]
            for part in np.array_split(ids, -(-len(ids) // network.room)):
                runs.append(part.tolist())
                owners.append(at)
        sums = np.zeros((len(passages), len(self.together), 1, self.width))
        for run, states in network.read(runs, self.together):
            sums[owners[run]] += self._pooled(states)[:, None]
        return enumerate(sums / np.linalg.norm(sums, axis=-1, keepdims=True).clip(min=1e-12))


class SentenceStates(TextStates):
    """As `encoder.texts.v1`, with the prompt, the case and the pooling of the model itself."""

    kind = "encoder.texts.v2"
    pooling: Pooling
    prompt: str
    lowercase: bool

    def _prepared(self, text: str) -> str:
        return (self.prompt + text).lower() if self.lowercase else self.prompt + text

    def _settings(self) -> tuple[int | str, ...]:
        return self.length, self.pooling

    def _pooled(self, states: np.ndarray) -> np.ndarray:
        if self.pooling in ("mean", "max"):
            return states.sum(axis=1) if self.pooling == "mean" else states.max(axis=1)
        return states[:, 0 if self.pooling == "cls" else -1]


def joined(tokens: Sequence[str]) -> str:
    """Tokens with the spaces that print would put between them."""
    return "".join(
        token if before in _OPENING or _CLOSING.fullmatch(token) else " " + token
        for before, token in pairwise(["", *tokens])
    )


class TextEncoder(FromEncoder, OfTexts):
    """For each text, a block of unit length for each chosen layer of a pretrained encoder."""

    kind = "text_encoder"
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A model's name on the Hugging Face hub, or a folder. It must have safetensors weights."""
    layers: tuple[int | float, ...] = Field(default=(-1,), min_length=1)
    """0 is the embeddings, 1 the first layer, -1 the last, and 0.5 the one half-way up."""
    length: int | None = Field(default=None, ge=1)
    """The most subwords of a text that are read: by default the model's own limit, or else 256.
    More than the encoder takes are read in parts."""

    def features(self, view: View) -> list[Feature]:
        from featurizers.encoder._cache import training

        texts, shared = self._texts(view), self._resolved(self.model, self.layers)
        own = own_settings(shared["encoder"].folder())
        shared |= own._asdict() | {"length": self.length or own.length or _LENGTH}
        layers = [SentenceStates(**shared, layer=layer) for layer in shared["together"]]
        with training():
            for text in texts:
                layers[0].apply(view.values(text))
        return [layer.of(text) for text in texts for layer in layers]


COMPONENTS = (TextEncoder, TextStates, SentenceStates)
