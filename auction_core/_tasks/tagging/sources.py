"""Tagged text a chunk at a time: from memory, a file, or a folder or a pattern of column files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auction_core._api.errors import DataError
from auction_core._formats.options import TagOptions
from auction_core._formats.problems import note_detected
from auction_core._formats.tables.stream import files_at
from auction_core._formats.text.columns import ColumnFile
from auction_core._formats.text.conllu import Conllu
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.readers import choose_reader
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.tagged import CHUNK_TOKENS, chunks_of
from auction_core._tasks.tagging.inputs import as_corpus

if TYPE_CHECKING:
    from auction_core._distributed.context import ComputeContext


def labelled_chunks(
    data: Any, options: TagOptions, context: "ComputeContext | None"
) -> Iterator[Corpus]:
    """Without a context, the data is one chunk."""
    if context and hasattr(data, "to_delayed"):
        raise context.refuse("tagging a Dask collection; name its files instead")
    if context and isinstance(data, str | os.PathLike):
        return file_chunks(data, options, context, labelled=True)
    return iter([as_corpus(data, options, labelled=True)])


def file_chunks(
    path: str | os.PathLike[str], options: TagOptions, context: "ComputeContext", *, labelled: bool
) -> Iterator[Corpus]:
    """Chunks of whole documents, or of sentences if none is marked. None spans two files."""
    if Path(path).is_dir() and (reader := TaggedFile(path, options, labelled).reader("texts")):
        _check_format(reader, str(path), context)
    for number, file in enumerate(files_at(path)):
        source = TaggedFile(file, options, labelled)
        _check_format(reader := choose_reader(source), source.name, context)
        known = False
        for corpus in chunks_of(source, reader, CHUNK_TOKENS):
            known |= corpus.unlabelled is None or not corpus.unlabelled.all()
            if corpus.tokens or not labelled:
                yield corpus
        if not known:
            hint = "if the tags are elsewhere, use --set data.label=COLUMN"
            raise DataError(f"{source.name}: no token has a label; {hint}")
        if not number:
            note_detected(source.name, source.detected)


def _check_format(reader: Any, name: str, context: "ComputeContext") -> None:
    if type(reader) not in (ColumnFile, Conllu):
        raise context.refuse(f"the format {reader.kind} of {name}; use column files or CoNLL-U")
