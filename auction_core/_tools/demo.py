"""Generated text to try a tagger on."""

import io
from dataclasses import replace
from pathlib import Path

from auction_core._api.errors import DataError
from auction_core._formats.opening import PathLike, open_binary
from auction_core._formats.output import atomic_write
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.predictions import write_tagged
from auction_core._tasks.tagging.generated import generated_corpus


def demo_data(*, folder: PathLike | None = None) -> tuple[Corpus, Corpus]:
    """A training and a test corpus, generated from templates.

    They are also written to train.conll and test.conll in `folder`, which is made if need be.
    If either name is taken by a file with other contents, nothing is written.
    """
    train, test = generated_corpus(400, seed=0), generated_corpus(100, seed=1)
    if folder is not None:
        _write(Path(folder), {"train.conll": _as_columns(train), "test.conll": _as_columns(test)})
    return train, test


def _as_columns(corpus: Corpus) -> bytes:
    write_tagged(replace(corpus, tags=None), corpus.tags or [], text := io.StringIO())
    return text.getvalue().encode()


def _write(folder: Path, files: dict[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"cannot make the folder {folder}: {error.strerror}") from error
    for name, content in files.items():
        if (path := folder / name).exists():
            with open_binary(path) as stream:
                if stream.read(len(content) + 1) != content:
                    raise DataError(f"{path} is there already; choose another folder")
    for name, content in files.items():
        with atomic_write(folder / name) as stream:
            stream.write(content)
