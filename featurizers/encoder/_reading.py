"""What the two featurizers share: their options, and encoding only what the cache lacks."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from auction_core import ConfigError, Feature, Featurizer, Transform, progress
from featurizers.encoder._checkpoint import Checkpoint

if TYPE_CHECKING:
    from featurizers.encoder._network import Network

_ROUND_CHARACTERS = 60_000  # of text that is encoded before its states are stored and let go

Passage = tuple[str, ...]
"""Strings that the encoder reads together."""


class FromEncoder(Featurizer):
    revision: str | None = None
    """A branch, tag or commit on the hub. The saved model records the commit that it stood for."""
    exact: bool = False
    """Compute in float32 on every CPU. Otherwise bfloat16 is used where it is faster."""

    def _resolved(self, model: str, layers: Sequence[float]) -> dict[str, Any]:
        """The fields that all of this featurizer's Transforms share."""
        checkpoint = Checkpoint.named(model, self.revision)
        from featurizers.encoder._network import shape

        depth, width = shape(checkpoint)
        layers = [math.ceil(layer * depth) if 0 < layer < 1 else layer for layer in layers]
        if strays := [layer for layer in layers if layer not in range(-depth - 1, depth + 1)]:
            raise ConfigError(f"{model} has the layers 0 to {depth}, and so no layer {strays[0]}")
        together = tuple(dict.fromkeys(int(layer) % (depth + 1) for layer in layers))
        return {"encoder": checkpoint, "exact": self.exact, "width": width, "together": together}


class Encoding(Transform):
    """One layer of an encoder. A pass also stores the layers `together`, for their Transforms."""

    head: ClassVar[str] = ""
    """What follows the last layer, as transformers names it."""

    encoder: Checkpoint
    exact: bool
    width: int
    layer: int
    together: tuple[int, ...]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return self.width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{self.encoder.title}[{self.layer}]({inputs[0].name})"

    def _encode(
        self, network: "Network", passages: list[Passage]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each passage's place, and its states: (layers `together`, rows, width)."""
        raise NotImplementedError

    def _states(
        self, passages: Sequence[Passage], *settings: Any
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """The places of each distinct passage, and its states in float16: (rows, width).

        An entry's key holds its own passage alone, so any subset of a corpus finds its entries.
        """
        from featurizers.encoder._cache import caches

        self.encoder.folder()  # Other weights are refused even if the cache could answer.
        stores, places, missing = caches(), defaultdict(list), []
        for at, passage in enumerate(passages):
            places[passage].append(at)

        def key(passage: Passage, layer: int) -> bytes:
            parts = [self.kind, self.encoder.digest, self.exact, settings, layer, passage]
            return hashlib.sha256(json.dumps(parts).encode()).digest()

        for passage, own in places.items():
            answers = (store.get(key(passage, self.layer)) for store in stores)
            if (found := next(filter(None, answers), None)) is None:
                missing.append(passage)
            else:
                yield own, np.frombuffer(found, "<f2").reshape(-1, self.width)
        if not missing:
            return
        with progress(f"Encoding with {self.encoder.title}", total=len(missing)) as advance:
            from featurizers.encoder._network import network

            reader = network(self.encoder, exact=self.exact, head=self.head)
            for batch in _rounds(missing):
                entries: dict[Any, Any] = {}
                for at, states in self._encode(reader, batch):
                    most = np.finfo(np.float16).max
                    layers = dict(
                        zip(self.together, states.clip(-most, most).astype("<f2"), strict=True)
                    )
                    entries |= {key(batch[at], n): own.tobytes() for n, own in layers.items()}
                    advance()
                    yield places[batch[at]], layers[self.layer]
                stores[0].put(entries)


def _rounds(passages: list[Passage]) -> Iterator[list[Passage]]:
    """Passages of like length go together, which fills the encoder's batches."""
    ordered = sorted(passages, key=lambda passage: sum(map(len, passage)))
    rounds = np.cumsum([sum(map(len, passage)) for passage in ordered]) // _ROUND_CHARACTERS
    edges = [0, *(np.flatnonzero(np.diff(rounds)) + 1), len(ordered)]
    return (ordered[start:stop] for start, stop in pairwise(edges))
