"""Generated text to try a tagger on."""

import io
from dataclasses import replace
from pathlib import Path

from auction_core._api.errors import DataError
from auction_core._formats.opening import PathLike
from auction_core._formats.output import atomic_write
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.predictions import write_tagged
from auction_core._tasks.tagging.generated import generated_corpus


def demo_data(*, folder: PathLike | None = None) -> tuple[Corpus, Corpus]:
    """A training and a test corpus, generated from templates.

    They are also written to train.conll and test.conll in `folder`, which is made if need be.
    """
    train, test = generated_corpus(400, seed=0), generated_corpus(100, seed=1)
    if folder is not None:
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DataError(f"cannot make the folder {folder}: {error.strerror}") from error
        for name, corpus in (("train", train), ("test", test)):
            write_tagged(replace(corpus, tags=None), corpus.tags or [], text := io.StringIO())
            with atomic_write(Path(folder, f"{name}.conll")) as stream:
                stream.write(text.getvalue().encode())
    return train, test
