"""Pieces that the files of dictionaries, counts and models share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from auction_core import DataError
from auction_core.text import Tokenizer
from featurizers.dictionary._places import END


def pack_words(words: Sequence[str]) -> np.ndarray:
    return np.frombuffer(b"".join(word.encode() + END for word in words), np.uint8)


def unpack_words(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode(errors="surrogateescape").split("\udcff")[:-1]


def describe_tokenizer(tokenizer: Tokenizer) -> dict[str, Any]:
    return {
        "version": tokenizer.version,
        **tokenizer.model_dump(include={"lowercase", "fold_digits"}),
    }


def restore_tokenizer(description: dict[str, Any]) -> Tokenizer:
    if description["version"] != Tokenizer.version:
        raise ValueError(f"it needs version {description['version']} of the tokeniser")
    return Tokenizer(lowercase=description["lowercase"], fold_digits=description["fold_digits"])


def require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"its {what} do not fit together")


@contextmanager
def checked_contents(path: object) -> Iterator[None]:
    """Report an archive whose contents are not what its kind should hold."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DataError(f"{path} cannot be used: {cause}.") from error
