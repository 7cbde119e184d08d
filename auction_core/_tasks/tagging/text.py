"""A training text as a few small integers for each token, which is all that a fit holds of it."""

import hashlib
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np

from auction_core._api.disclosure import originals_of
from auction_core._api.errors import DataError
from auction_core._arrays import Coded, take
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import OUTSIDE
from auction_core._formats.text.unlabelled import labelled_part
from auction_core._recipes.table import Table
from auction_core._stats.chain.batches import rows_of
from auction_core._tasks.tagging.inputs import WORD
from auction_core._tasks.tagging.tagset import Tagset

_LONGEST_RUN = 10
_ENOUGH_RUNS = 1000


@dataclass(frozen=True, eq=False)
class Text:
    columns: dict[str, Coded]
    """The words are under WORD."""
    states: np.ndarray
    tagset: Tagset
    sentence_starts: np.ndarray
    document_starts: np.ndarray | None
    originals: np.ndarray | None = None
    """For each sentence, as in a Table."""

    @classmethod
    def of(cls, chunks: Iterable[Corpus]) -> "Text":
        """The labelled tokens of some chunks of whole documents, with the columns that all have."""
        builder = _Builder()
        for chunk in chunks:
            builder.add(chunk)
        return builder.text()

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def bounds(self) -> np.ndarray:
        """Of the documents. With none marked each sentence stands alone."""
        starts = self.sentence_starts if self.document_starts is None else self.document_starts
        return np.append(starts, self.size)

    def rows(self, documents: np.ndarray) -> np.ndarray:
        return rows_of(self.bounds, documents)[0]

    def table(self, rows: np.ndarray, more: dict[str, np.ndarray] | None = None) -> Table:
        """Some rising rows, with `more` as hidden columns."""
        columns = {name: take(values, rows) for name, values in self.columns.items()}
        return Table(
            columns | (more or {}),
            sequences=_ids(self.sentence_starts, rows),
            documents=_ids(self.bounds, rows),
            hidden=more or (),
            originals=self.originals_of(rows),
        )

    def private(self) -> "Text":
        """The text with its `originals`. In a text of one document, each sentence counts as one."""
        words, sentences = self.columns[WORD], self.sentence_starts
        bounds = self.bounds if len(self.bounds) > 2 else np.append(sentences, self.size)
        ids = originals_of(words.levels[words.codes[a:b]] for a, b in pairwise(bounds.tolist()))
        return replace(self, originals=ids[np.searchsorted(bounds, sentences, "right") - 1])

    def originals_of(self, rows: np.ndarray) -> np.ndarray | None:
        if self.originals is None:
            return None
        return self.originals[np.searchsorted(self.sentence_starts, rows, "right") - 1]

    def corpus(self, sentences: np.ndarray) -> Corpus:
        """Some rising sentences, with their tags."""
        rows, edges = rows_of(np.append(self.sentence_starts, self.size), sentences)
        columns = {name: take(values, rows).tolist() for name, values in self.columns.items()}
        firsts = np.flatnonzero(np.diff(_ids(self.bounds, rows), prepend=-1))
        return Corpus(
            tokens=columns.pop(WORD),
            sentence_starts=edges[:-1],
            document_starts=None if self.document_starts is None else firsts,
            tags=self.tagset.to_tags(self.states[rows]),
            scheme="iob2" if self.tagset.spans else "plain",
            columns=columns,
        )

    def recased(self, case: Callable[[str], str]) -> "Text":
        words = self.columns[WORD]
        levels = np.fromiter(map(case, words.levels), object, len(words.levels))
        return replace(self, columns=self.columns | {WORD: Coded(words.codes, levels)})

    def clusters(self, unit: str) -> np.ndarray:
        """Documents where they are marked; otherwise runs of sentences."""
        starts = self.document_starts
        if starts is None or unit != "documents":
            length = int(np.clip(len(self.sentence_starts) // _ENOUGH_RUNS, 1, _LONGEST_RUN))
            logging.getLogger("auction").info(
                "%sstandard errors treat runs of %d sentence%s as independent",
                "no documents are marked, so " * (unit == "documents"),
                length,
                "s" * (length > 1),
            )
            starts = self.sentence_starts[::length]
        return np.repeat(np.arange(len(starts)), np.diff(starts, append=self.size))

    def digest(self) -> str:
        digest = hashlib.sha256(self.sentence_starts.tobytes() + self.bounds.tobytes())
        for values in self.columns.values():
            digest.update(values.codes.data)
            digest.update(ascii(values.levels.tolist()).encode())
        return digest.hexdigest()


def _ids(starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Numbers from 0 for the runs that the rows lie in."""
    runs = np.searchsorted(starts, rows, "right")
    return np.cumsum(np.diff(runs, prepend=runs[:1]) != 0)


class _Coder:
    """Numbers strings in order of first appearance."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._pieces: list[np.ndarray] = []

    def add(self, values: list[str]) -> None:
        new = [value for value in dict.fromkeys(values) if value not in self.numbers]
        self.numbers.update(zip(new, count(len(self.numbers))))
        self._pieces.append(np.fromiter(map(self.numbers.get, values), np.int32, len(values)))

    def coded(self) -> Coded:
        levels = np.fromiter(self.numbers, object, len(self.numbers))
        return Coded(np.concatenate(self._pieces), levels)


class _Builder:
    """Each chunk has the states of its own labels until those of the whole text are known."""

    def __init__(self) -> None:
        self._size, self._marked = 0, False
        self._coders: dict[str, _Coder] | None = None
        self._paths: list[tuple[Tagset, np.ndarray]] = []
        self._sentences: list[np.ndarray] = []
        self._documents: list[np.ndarray] = []

    def add(self, corpus: Corpus) -> None:
        tagset = Tagset.of(corpus := labelled_part(corpus))
        if not corpus.tokens:
            return
        columns = corpus.columns | {WORD: corpus.tokens}
        coders = self._coders or {name: _Coder() for name in columns}
        self._coders = {name: coder for name, coder in coders.items() if name in columns}
        for name, coder in self._coders.items():
            coder.add(columns[name])
        self._paths.append((tagset, tagset.encode(corpus)))
        starts = corpus.document_starts
        self._marked |= starts is not None
        self._sentences.append(self._size + corpus.sentence_starts)
        # Among marked documents, a chunk that has no marks is one more.
        self._documents.append(self._size + (np.zeros(1, int) if starts is None else starts))
        self._size += len(corpus.tokens)

    def text(self) -> Text:
        if not self._coders:
            raise DataError("there is nothing to learn from the training data: it is empty")
        tagset = _joint([own for own, _ in self._paths])
        places = {name: at for at, name in enumerate(tagset.names)}
        states = [
            np.array([places[name] for name in own.names], np.int32)[path]
            for own, path in self._paths
        ]
        return Text(
            {name: coder.coded() for name, coder in self._coders.items()},
            np.concatenate(states),
            tagset,
            np.concatenate(self._sentences),
            np.concatenate(self._documents) if self._marked else None,
        )


def _joint(tagsets: list[Tagset]) -> Tagset:
    """A chunk whose every tag is O has spans but no labels, and suits plain labels as well."""
    kinds = {own.spans: own for own in tagsets if own.labels}
    if len(kinds) > 1:
        raise DataError(
            f"some of the text has spans, such as {kinds[True].names[1]}, and some has plain "
            f"labels, such as {kinds[False].labels[0]}; choose with --set data.scheme=NAME"
        )
    spans = False not in kinds
    labels = sorted({name for own in tagsets for name in (own.labels if spans else own.names)})
    if len(labels) < 2 - spans:
        tag = labels[0] if labels else OUTSIDE
        raise DataError(
            f"there is nothing to learn from the training data: every token has the tag {tag!r}"
        )
    return Tagset(tuple(labels), spans)
