"""What a spaCy pipeline says: its entities and parts of speech, or its categories of a text."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from auction_core import ConfigError, DataError, Feature, Transform, View, install_command, progress
from featurizers.encoder._checkpoint import SEARCH, digest_of, first_line
from featurizers.encoder._opinions import OfWordsOrTexts
from featurizers.encoder.texts import joined

Said = dict[str, float]
"""What a pipeline says of one word or one text, by label."""


class Pinned(BaseModel):
    """An installed pipeline or a folder, with the SHA-256 of its files."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: str
    digest: str

    @classmethod
    def named(cls, name: str) -> Self:
        if (folder := _folder(name)) is None:
            raise ConfigError(
                f"the spaCy pipeline {name} is neither a folder with a config.cfg nor installed; "
                "`python -m spacy download NAME` installs one"
            )
        is_path = Path(name).expanduser().is_dir()
        return cls(name=str(folder.resolve()) if is_path else name, digest=_digest(folder))

    def folder(self) -> Path:
        places = [*os.environ.get(SEARCH, "").split(os.pathsep), self.name]
        folders = list(filter(None, map(_folder, filter(None, places))))
        if found := next((own for own in folders if _digest(own) == self.digest), None):
            return found
        fault = "has changed" if _folder(self.name) else "is not there"
        raise DataError(
            f"the model was trained with the spaCy pipeline {self.name} ({self.digest[:12]}), "
            f"which {fault}; set {SEARCH} to a folder that holds the original, or fit again"
        )


def _folder(name: str) -> Path | None:
    """A package's data is found without importing it, so that a model file runs no code."""
    if not find_spec("spacy"):
        raise ConfigError(f"a spaCy pipeline needs spaCy: {install_command('spacy')}")
    if not (root := Path(name).expanduser()).is_dir():
        if not (name.isidentifier() and (spec := find_spec(name)) and spec.origin):
            return None
        root = Path(spec.origin).parent
    found = [*root.glob("config.cfg"), *sorted(root.glob("*/config.cfg"))]
    return found[0].parent if found else None


def _digest(folder: Path) -> str:
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return digest_of(sorted(files))


@lru_cache(maxsize=2)
def _loaded(pipeline: Pinned) -> Any:
    import spacy

    folder = pipeline.folder()
    try:
        return spacy.util.load_model_from_path(folder)
    except Exception as error:  # A damaged folder can fail in any way.
        raise ConfigError(f"cannot load {pipeline.name}: {first_line(error)}") from error


class _Opinion(Transform):
    pipeline: Pinned
    labels: tuple[str, ...] = ()

    def apply(self, *columns: np.ndarray) -> np.ndarray:
        rows = [[own.get(label, 0) for label in self.labels] for own in self.said(*columns)]
        return np.array(rows, np.float32).reshape(len(rows), len(self.labels))

    def said(self, *columns: np.ndarray) -> Iterator[Said]:
        """For each row."""
        raise NotImplementedError

    def _parsed(self, texts: Sequence[str]) -> Iterator[Any]:
        with progress(f"Running {Path(self.pipeline.name).name}", total=len(texts)) as advance:
            nlp = _loaded(self.pipeline)
            for doc in nlp.pipe(text[: nlp.max_length] for text in texts):
                advance()
                yield doc

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.labels)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return Path(self.pipeline.name).name

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"{self.describe(inputs)}[{self.labels[index]}]"


class WordOpinion(_Opinion):
    """Whether a word begins or continues each type of entity, and has each part of speech."""

    kind = "spacy.words.v1"

    def said(self, words: np.ndarray, sentences: np.ndarray) -> Iterator[Said]:  # type: ignore[override]
        edges = np.flatnonzero(np.diff(sentences, prepend=np.nan, append=np.nan)).tolist()
        runs = [[word or "_" for word in words[start:stop]] for start, stop in pairwise(edges)]
        texts = [joined(run).lstrip(" ") for run in runs]
        # The pipeline splits the text its own way, and a word takes what its first piece gets.
        for run, text, doc in zip(runs, texts, self._parsed(texts), strict=True):
            starts, end = [token.idx for token in doc], 0
            for word in run:
                end = (start := text.find(word, end)) + len(word)
                token = doc[max(np.searchsorted(starts, start, "right") - 1, 0)]
                part = "I" if token.idx < start else token.ent_iob_
                labels = [token.ent_type_ and f"{part}-{token.ent_type_}", token.pos_]
                yield dict.fromkeys(filter(None, labels), 1.0)


class TextOpinion(_Opinion):
    """A text's score for each category, and whether it has each type of entity."""

    kind = "spacy.texts.v1"
    rowwise = True

    def said(self, texts: np.ndarray) -> Iterator[Said]:  # type: ignore[override]
        strings = [t if isinstance(t, str) else joined(t or ()).strip() for t in texts.tolist()]
        for doc in self._parsed(strings):
            yield {f"has {entity.label_}": 1.0 for entity in doc.ents} | doc.cats


class Pipeline(OfWordsOrTexts):
    """What a spaCy pipeline says of each word or each text. Its labels may be any."""

    kind = "spacy"
    model: str
    """The name of an installed pipeline, such as en_core_web_sm, or a folder."""

    def features(self, view: View) -> Iterator[Feature]:
        pipeline, words = Pinned.named(self.model), self._words(view)
        kind = TextOpinion if words is None else WordOpinion
        reads = (
            [[text] for text in self._texts(view)] if words is None else [[words, view.sequences]]
        )
        for inputs in reads:
            said = kind(pipeline=pipeline).said(*map(view.values, inputs))
            if labels := sorted({label for own in said for label in own}):
                yield kind(pipeline=pipeline, labels=tuple(labels)).of(*inputs)


COMPONENTS = (Pipeline, TextOpinion, WordOpinion)
