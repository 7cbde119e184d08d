"""From a Corpus to the Table and the clusters that the auction needs."""

import os
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._formats.options import TagOptions
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.tagged import read_tagged, read_tokens
from auction_core._recipes.marks import BREAK, WRITTEN
from auction_core._recipes.table import Table

WORD = "word"


def as_corpus(data: Any, options: TagOptions, *, labelled: bool) -> Corpus:
    """`data` is a Corpus, a path, or lists of tokens."""
    if isinstance(data, str | os.PathLike):
        return read_tagged(data, options, labelled=True) if labelled else read_tokens(data, options)
    return data if isinstance(data, Corpus) else Corpus.from_sentences(data)


def as_table(
    corpus: Corpus, *, lowercase: bool = False, needed: Container[str] | None = None
) -> Table:
    """With no document marks each sentence stands alone, so its tags depend on no other."""
    tokens = list(map(str.lower, corpus.tokens)) if lowercase else corpus.tokens
    columns = {
        name: corpus.columns[name] for name in corpus.columns if not needed or name in needed
    }
    columns[WORD] = tokens
    if needed is None or WRITTEN in needed:
        columns[WRITTEN] = with_written(corpus).columns[WRITTEN]
    documents = corpus.document_starts
    return Table(
        {name: np.fromiter(values, object, len(tokens)) for name, values in columns.items()},
        sequences=_ids(corpus.sentence_starts, len(tokens)),
        documents=None if documents is None else _ids(documents, len(tokens)),
        hidden=[WRITTEN],
    )


def with_written(corpus: Corpus) -> Corpus:
    """The corpus with the column from which rules put its raw text together again."""
    if WRITTEN in corpus.columns:
        return corpus
    written, spaces = corpus.tokens, corpus._spaces
    if spaces is not None:
        written = list(map(BREAK.join, zip(spaces, written, strict=True)))
    return replace(corpus, columns=corpus.columns | {WRITTEN: written})


def bounds_of(corpus: Corpus) -> np.ndarray:
    return np.append(corpus.sentence_starts, len(corpus.tokens)).astype(np.int64)


def _ids(starts: np.ndarray, length: int) -> np.ndarray:
    return np.repeat(np.arange(len(starts)), np.diff(starts, append=length))
