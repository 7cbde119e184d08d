"""Lists of tokens: from a table's cells, and from a labelled file without its labels."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.opening import PathLike, TextFile
from auction_core._formats.options import GridOptions, TagOptions
from auction_core._formats.tables.kinds import as_text
from auction_core._formats.tables.reading import find_column, read_table
from auction_core._formats.text.tagged import CHUNK_TOKENS, TaggedFile, detect_format


class Splitter(dict[str, list[str]]):
    """The tokeniser, with a memory: a run of characters splits the same wherever it stands."""

    def __missing__(self, run: str) -> list[str]:
        self[run] = tokens = Tokenizer().tokens(run)
        return tokens

    def tokens(self, text: Any) -> list[str]:
        """A list counts as tokens already, and a missing text as an empty one."""
        if isinstance(text, list):
            return list(map(as_text, text))
        return list(chain.from_iterable(map(self.__getitem__, as_text(text).split())))


def read_sentences(
    path: PathLike, *, column: str | None = None, encoding: str | None = None
) -> Iterator[list[str]]:
    """Yield the tokens of each sentence of what `read_conll` reads, a part of the file at a time.

    With `column`, the file is a table, and each text in that column counts as one sentence.
    """
    text = TextFile(path, encoding)
    if column is not None:
        table = read_table(path, GridOptions(encoding=encoding), kinds={column: "text"})
        yield from map(Splitter().tokens, table[find_column(table, column, source=text.name)])
        return
    format = "columns" if (found := detect_format(text)) == "text" else found
    options = TagOptions.model_validate({"format": format})
    for corpus in TaggedFile(text, options).chunks(False, CHUNK_TOKENS):
        starts = [*corpus.sentence_starts.tolist(), len(corpus.tokens)]
        yield from (corpus.tokens[start:end] for start, end in pairwise(starts))
