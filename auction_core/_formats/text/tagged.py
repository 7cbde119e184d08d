"""The way in for text that is tagged or to be tagged, whatever its format."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import ValidationError

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.reader import Reader
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.opening import PathLike
from auction_core._formats.options import Scheme, TagOptions
from auction_core._formats.problems import counted, note_detected
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.readers import choose_reader, read_chunks
from auction_core._formats.text.source import TaggedFile

CHUNK_TOKENS = 50_000


def read_conll(
    path: PathLike,
    *,
    encoding: str | None = None,
    format: str | None = None,
    delimiter: str | None = None,
    scheme: Scheme | None = None,
    word: int | None = None,
    label: int | str | None = None,
    tag_names: Sequence[str] | None = None,
    misaligned: Literal["error", "expand", "drop"] = "error",
    offsets: Literal["characters", "utf16"] | None = None,
    tokenizer: Tokenizer | None = None,
) -> Corpus:
    """Read tagged text in any of its formats. A file with no tags gives `tags=None`.

    The options are those of the YAML `data` section, which docs/formats.md describes. Raw text
    is split by `tokenizer`, or else as a fit would split it.
    """
    given = {name: value for name, value in locals().items() if name not in ("path", "tokenizer")}
    try:
        options = TagOptions.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{first['loc'][0]}={first['input']!r}: {first['msg']}") from None
    options._tokenizer = tokenizer
    return read_tagged(path, options, labelled=None)


def read_tagged(path: PathLike, options: TagOptions, *, labelled: bool | None) -> Corpus:
    """Read a whole file. Its tags are required (True), ignored (False) or taken if present."""
    source = TaggedFile(path, options, labelled)
    corpus = read_whole(source)
    note_detected(source.name, source.detected)
    return corpus


def read_tokens(path: PathLike, options: TagOptions) -> Corpus:
    """Read a whole file that is to be tagged, and not written back."""
    source = TaggedFile(path, options, False)
    source.is_written_back = False
    corpus = read_whole(source)
    note_detected(source.name, source.detected)
    return corpus


def stream_tagged(path: PathLike, options: TagOptions) -> Iterator[Corpus]:
    """Read for prediction in chunks of whole documents, or of sentences if none is marked."""
    source = TaggedFile(path, options, False)
    yield from chunks_of(source, choose_reader(source), CHUNK_TOKENS)
    note_detected(source.name, source.detected)


def read_whole(source: TaggedFile) -> Corpus:
    """`source.detected` says what was found, also after a failure."""
    (corpus,) = chunks_of(source, choose_reader(source), None)
    if corpus.scheme:
        source.note("scheme", corpus.scheme)
    if corpus.unlabelled is not None:
        count = int(corpus.unlabelled.sum())
        source.note("unlabelled", f"{counted(count, 'token')}, left out")
        if source.labelled and count == len(corpus.tokens):
            hint = "if the tags are elsewhere, use --set data.label=COLUMN"
            raise DataError(f"{source.name}: no token has a label; {hint}")
    return corpus


def chunks_of(source: TaggedFile, reader: Reader, size: int | None) -> Iterator[Corpus]:
    source.size, empty = size, True
    source.note("format", reader.kind)
    if source.head():
        source.note("encoding", source.encoding)
    for corpus in read_chunks(reader, source):
        empty = empty and not corpus.tokens
        yield corpus
    source.problems.raise_any()
    if empty:
        skipped = source.detected.get("skipped")
        raise DataError(f"{source.name} holds no tokens" + f" (skipped {skipped})" * bool(skipped))
