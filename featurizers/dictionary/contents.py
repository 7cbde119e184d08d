"""What a dictionary holds, where it comes from, and its file."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auction_core.files import read_archive, write_archive
from auction_core.text import Tokenizer
from featurizers.dictionary import foreign, spelling, storage
from featurizers.dictionary.quantized import Quantized, unit_rows
from featurizers.dictionary.sources import PathLike

_KIND, _VERSION = "dictionary", 1


@dataclass(frozen=True, eq=False)
class DictionaryArrays:
    """Normalised words, commonest first, with a row for each in every array.

    `case` is uint8 (words, 2): the shares of a word's uses inside a sentence that are capitalised
    and that are all capitals, in 255ths. Vectors from elsewhere have no `spectrum`.
    """

    words: tuple[str, ...]
    counts: np.ndarray
    case: np.ndarray
    aspects: dict[str, Quantized]
    spectrum: np.ndarray
    tokenizer: Tokenizer

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def packed_words(self) -> np.ndarray:
        return storage.pack_words(self.words)

    @cached_property
    def speller(self) -> spelling.Speller:
        return spelling.Speller(self.words, self.aspects)

    def save(self, path: PathLike) -> None:
        arrays = {
            "words": self.packed_words,
            "counts": self.counts,
            "case": self.case,
            "spectrum": self.spectrum,
        }
        for name, aspect in self.aspects.items():
            arrays |= {f"{name}.{part}": array for part, array in aspect._asdict().items()}
        meta = {
            "bundles": list(self.aspects),
            "tokenizer": storage.describe_tokenizer(self.tokenizer),
        }
        write_archive(path, kind=_KIND, version=_VERSION, meta=meta, arrays=arrays)

    @classmethod
    def load(cls, path: PathLike) -> "DictionaryArrays":
        meta, arrays, _ = read_archive(path, kind=_KIND, version=_VERSION)
        with storage.checked_contents(path):
            contents = cls(
                words=tuple(storage.unpack_words(arrays["words"])),
                counts=arrays["counts"].astype(np.int64, casting="safe"),
                case=arrays["case"].astype(np.uint8, casting="safe"),
                aspects={
                    name: Quantized(*(arrays[f"{name}.{part}"] for part in Quantized._fields))
                    for name in meta["bundles"]
                },
                spectrum=arrays["spectrum"].astype(float),
                tokenizer=storage.restore_tokenizer(meta["tokenizer"]),
            )
            size, rank = len(contents.words), len(contents.aspects["word"].step)
            shapes = contents.counts.shape, contents.case.shape
            storage.require(size and shapes == ((size,), (size, 2)), "words and counts")
            for aspect in contents.aspects.values():
                aspect.check(size, rank)
        return contents

    @classmethod
    def load_foreign(cls, path: PathLike, encoding: str | None) -> "DictionaryArrays":
        """Read other people's vectors. Of "The" and "the", the first in the file is kept."""
        written, vectors = foreign.read_vectors(path, encoding)
        tokenizer = Tokenizer(fold_digits=False) if _has_digits(written) else Tokenizer()
        rows: dict[str, int] = {}
        distinct = foreign.first_rows(written, path)
        for word, row in zip(tokenizer.normalize(distinct), distinct.values(), strict=True):
            rows.setdefault(word, row)
        if merged := len(distinct) - len(rows):
            logging.getLogger("auction").info(
                "%s: %s words differ from an earlier one only in case or form, and are left out.",
                *(path, f"{merged:,}"),
            )
        return cls(
            words=tuple(rows),
            # Such files list the commonest word first, so Zipf's law stands in for the counts.
            counts=5 * len(rows) // np.arange(1, len(rows) + 1),
            case=np.zeros((len(rows), 2), np.uint8),
            aspects={"word": Quantized.of(unit_rows(vectors[list(rows.values())]))},
            spectrum=np.empty(0),
            tokenizer=tokenizer,
        )


def _has_digits(words: list[str]) -> bool:
    """Whether the makers kept numbers apart, or wrote every digit as 0."""
    return not set("123456789").isdisjoint("".join(words))


def case_shares(inside: np.ndarray, capitalized: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """`Contents.case`, from counts. Each share is shrunk a little towards that of all words."""
    seen = np.column_stack([capitalized, upper])
    usual = np.mean(seen / np.maximum(inside, 1)[:, None], axis=0)
    return np.rint(255 * (seen + 0.5 * usual) / (inside[:, None] + 0.5)).astype(np.uint8)
