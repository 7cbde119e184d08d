"""Lists of tokens: from a table's cells, and from a labelled file without its labels."""

from collections.abc import Iterator
from itertools import pairwise

from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.opening import PathLike, display_name
from auction_core._formats.options import GridOptions, TagOptions
from auction_core._formats.tables.reading import find_column, read_table
from auction_core._formats.text.columns import ColumnFile
from auction_core._formats.text.readers import choose_reader
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.splitting import Splitter
from auction_core._formats.text.tagged import CHUNK_TOKENS, chunks_of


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
    source.tokenizer = Tokenizer()  # The rule that dictionaries are built with.
    reader = choose_reader(source)
    for corpus in chunks_of(
        source, ColumnFile() if reader.kind == "text" else reader, CHUNK_TOKENS
    ):
        starts = [*corpus.sentence_starts.tolist(), len(corpus.tokens)]
        yield from (corpus.tokens[start:end] for start, end in pairwise(starts))
