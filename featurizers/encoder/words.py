"""Each word's state in its context, from a pretrained encoder."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from auction_core import ConfigError, Feature, View
from featurizers.encoder._reading import Encoding, FromEncoder, Passage

if TYPE_CHECKING:
    from featurizers.encoder._network import Network

_WORD_SUBWORDS = 32


class WordStates(Encoding):
    """(The mean state of a word's subwords - `centre`) * `scale`.

    The encoder reads whole sentences of one document, up to `window` words at a time.
    """

    kind = "encoder.words.v1"
    window: int
    centre: np.ndarray
    scale: np.ndarray

    def apply(self, words: np.ndarray, sentences: np.ndarray, documents: np.ndarray) -> np.ndarray:
        edges = _edges(sentences, documents, self.window)
        result = np.empty((len(words), self.width), np.float32)
        passages = [tuple(w or "" for w in words[start:stop]) for start, stop in pairwise(edges)]
        for places, states in self._states(passages):
            for at in places:
                rows = result[edges[at] : edges[at + 1]]
                np.subtract(states, self.centre, out=rows)
                rows *= self.scale
        return result

    def _encode(
        self, network: "Network", passages: list[Passage]
    ) -> Iterator[tuple[int, np.ndarray]]:
        distinct = list(dict.fromkeys(chain.from_iterable(passages)))
        most = min(_WORD_SUBWORDS, network.room)
        split = network.subwords([f" {word}" for word in distinct])
        pieces = {word: ids[:most] for word, ids in zip(distinct, split, strict=True)}
        runs, owners = [], []
        for at, passage in enumerate(passages):
            sizes = np.array([len(pieces[word]) for word in passage])
            for start, stop in pairwise(even_cuts(sizes, network.room)):
                runs.append([piece for word in passage[start:stop] for piece in pieces[word]])
                owners.append((at, start, sizes[start:stop]))
        parts: dict[int, dict[int, np.ndarray]] = {}
        for run, states in network.read(runs, self.together):
            at, start, sizes = owners[run]
            own = states[:, network.lead : network.lead + sizes.sum()]
            firsts = np.cumsum(sizes) - sizes
            means = np.add.reduceat(own, firsts, axis=1) / sizes[:, None]
            # A classifier is trained on each word's first subword alone.
            parts.setdefault(at, {})[start] = own[:, firsts] if self.head else means
            if sum(part.shape[1] for part in parts[at].values()) == len(passages[at]):
                yield at, np.hstack([part for _, part in sorted(parts.pop(at).items())])

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.centre.shape == self.scale.shape == (self.width,)


def _edges(sentences: np.ndarray, documents: np.ndarray, window: int) -> list[int]:
    """Where passages start, and the end. Only a sentence longer than `window` is cut."""
    if not len(sentences):
        return [0]
    opens = np.r_[True, documents[1:] != documents[:-1]]
    whole = np.r_[np.flatnonzero(opens | np.r_[True, sentences[1:] != sentences[:-1]]), len(opens)]
    starts = np.array([at for pair in pairwise(whole) for at in range(*pair, window)])
    sizes, edges = np.diff(starts, append=len(opens)), []
    for first, stop in pairwise([*np.flatnonzero(opens[starts]), len(starts)]):
        edges += starts[first:stop][even_cuts(sizes[first:stop], window)[:-1]].tolist()
    return [*edges, len(opens)]


def even_cuts(sizes: np.ndarray, most: int) -> list[int]:
    """Edges that cut items into runs of like size, none above `most` unless one item is."""
    ends, edges = np.cumsum([0, *sizes]), [0]
    while (start := edges[-1]) < len(sizes):
        left = ends[-1] - ends[start]
        even = np.searchsorted(ends, ends[start] + left / -(-left // most))
        last = np.searchsorted(ends, ends[start] + most, side="right") - 1
        edges.append(int(max(min(even, last), start + 1)))
    return edges


class Encoder(FromEncoder):
    """Each word's state in its context: a block for each chosen layer of a pretrained encoder."""

    kind = "encoder"
    works_in_parts = False
    model: str = "FacebookAI/roberta-base"
    """A model's name on the Hugging Face hub, or a folder. It must have safetensors weights."""
    layers: tuple[int | float, ...] = Field(default=(0.75,), min_length=1)
    """0 is the embeddings, 1 the first layer, -1 the last, and 0.5 the one half-way up."""
    window: int = Field(default=300, ge=1)
    """The most words of a document that the encoder reads at once."""
    column: str = "word"
    """The column of words."""

    def features(self, view: View) -> list[Feature]:
        inputs = view.column(self.column), view.sequences, view.documents
        columns = [view.values(feature) for feature in inputs]
        if columns[0].dtype != object:
            raise ConfigError(f"{self.column} holds numbers or dates, not words")
        from featurizers.encoder._cache import training

        shared = {**self._resolved(self.model, self.layers), "window": self.window}
        ones, blocks = np.ones(shared["width"], np.float32), []
        for layer in shared["together"]:
            # A few coordinates of most encoders dwarf the rest, so all are brought to one spread.
            plain = WordStates(**shared, layer=layer, centre=0 * ones, scale=ones)
            with training():
                states = plain.apply(*columns)
            centre = states.mean(axis=0, dtype=float).astype(np.float32)
            states -= centre
            spread = np.sqrt(np.einsum("ij,ij->j", states, states) / len(states))
            scale = ones / np.where(spread > 1e-4, spread, np.inf)
            blocks.append(WordStates(**shared, layer=layer, centre=centre, scale=scale).of(*inputs))
        return blocks


COMPONENTS = (Encoder, WordStates)
