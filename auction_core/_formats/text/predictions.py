"""Writes a tagger's predictions: in the layout of the input, or as the conlleval script asks."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import TextIO

from auction_core._api.errors import DataError
from auction_core._formats.opening import PathLike, format_suffix
from auction_core._formats.options import TagOptions
from auction_core._formats.output import atomic_write
from auction_core._formats.tables.readers import Parquet, Xlsx
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.lines import DOCUMENT_MARK
from auction_core._formats.text.schemes import OUTSIDE, to_spans, to_tags
from auction_core._formats.text.tables import TableOrigin
from auction_core._formats.text.tagged import read_tagged, stream_tagged
from auction_core._formats.text.unlabelled import scorable

Tags = tuple[Sequence[str], Sequence[float] | None]
"""A tag for each token, and a probability for each predicted span."""
Tagging = Callable[[Corpus], Tags]

_BOUNDARY = "-X-"  # conlleval counts no token in a row that starts with this.


def predict_file(path: PathLike, options: TagOptions, output: PathLike, tag: Tagging) -> None:
    if options.output == "conlleval":
        corpus = read_tagged(path, options, labelled=True)
        with atomic_write(output) as stream:
            stream.write(_for_conlleval(corpus, tag(corpus)[0]).encode())
        return
    chunks = stream_tagged(path, options)
    first = next(chunks)
    if isinstance(first._origin, TableOrigin):
        list(chunks)  # A table is one chunk, and its problems are raised after it.
        first._origin.save(first, *tag(first), output)
        return
    write_chunks(((corpus, tag(corpus)) for corpus in chain([first], chunks)), path, output)


def write_chunks(tagged: Iterable[tuple[Corpus, Tags]], path: PathLike, output: PathLike) -> None:
    """Write the chunks of the text at `path` with their predictions."""
    if format_suffix(output) in (*Parquet.suffixes, *Xlsx.suffixes):
        raise DataError(f"cannot write {output}: the predictions for {path} are text, not a table")
    with atomic_write(output) as stream:
        for corpus, (tags, probabilities) in tagged:
            text = io.StringIO(newline="")
            write_tagged(corpus, tags, text, probabilities=probabilities)
            stream.write(text.getvalue().encode())


def _for_conlleval(corpus: Corpus, tags: Sequence[str]) -> str:
    """The word, the gold tag and the predicted one, both in IOB2, with one space between."""
    size, gold = len(tags), corpus.tags or []
    if corpus.scheme != "plain":
        gold = to_tags(corpus.spans(), size)
        tags = to_tags(scorable(corpus, to_spans(tags, corpus.sentence_starts, "iob2")), size)
    words = [f"_{word}" if word in (_BOUNDARY, "") else word for word in corpus.tokens]
    rows = [
        [re.sub(r"\s", "_", field) for field in row] for row in zip(words, gold, tags, strict=True)
    ]
    for token in () if corpus.unlabelled is None else corpus.unlabelled.nonzero()[0]:
        rows[token] = [_BOUNDARY, OUTSIDE, OUTSIDE]
    lines = [" ".join(row) + "\n" for row in rows]
    bounds = pairwise([*corpus.sentence_starts.tolist(), size])
    return "".join("".join(lines[start:stop]) + "\n" for start, stop in bounds)


def write_tagged(
    corpus: Corpus,
    tags: Sequence[str],
    out: TextIO,
    *,
    probabilities: Sequence[float] | None = None,
) -> None:
    """Write the corpus in its own format with one predicted tag for each token.

    `probabilities` has one value for each predicted span, and only JSON entities carry it.
    A corpus that was sliced or built in memory is written as tab-separated columns.
    """
    if len(tags) != len(corpus.tokens):
        raise DataError(f"there are {len(corpus.tokens)} tokens but {len(tags)} tags")
    if corpus._origin is not None:
        out.write(corpus._origin.render(corpus, tags, probabilities))
        return
    columns = [corpus.tokens, *corpus.columns.values(), *filter(None, [corpus.tags]), tags]
    lines = ["\t".join(fields) + "\n" for fields in zip(*columns, strict=True)]
    mark = "\t".join([DOCUMENT_MARK, *[OUTSIDE] * (len(columns) - 1)]) + "\n\n"
    for start in () if corpus.document_starts is None else corpus.document_starts:
        lines[start] = mark + lines[start]
    for stop in chain(corpus.sentence_starts[1:], [len(lines)] if lines else []):
        lines[stop - 1] += "\n"
    out.writelines(lines)
