"""Lists of tokens: from a table's cells, and from a labelled file without its labels."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.opening import PathLike, display_name
from auction_core._formats.options import GridOptions, TagOptions
from auction_core._formats.tables.kinds import as_text
from auction_core._formats.tables.reading import find_column, read_table
from auction_core._formats.text.columns import ColumnFile
from auction_core._formats.text.readers import choose_reader
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.tagged import CHUNK_TOKENS, chunks_of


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
    if column is not None:
        table = read_table(path, GridOptions(encoding=encoding), kinds={column: "text"})
        yield from map(
            Splitter().tokens, table[find_column(table, column, source=display_name(path))]
        )
        return
    source = TaggedFile(path, TagOptions(encoding=encoding), False)
    reader = choose_reader(source)
    for corpus in chunks_of(
        source, ColumnFile() if reader.kind == "text" else reader, CHUNK_TOKENS
    ):
        starts = [*corpus.sentence_starts.tolist(), len(corpus.tokens)]
        yield from (corpus.tokens[start:end] for start, end in pairwise(starts))
