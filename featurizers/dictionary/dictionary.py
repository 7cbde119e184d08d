"""The public face of the attribute dictionary."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np

from auction_core import ConfigError, DataError
from auction_core.text import Tokenizer
from featurizers.dictionary import foreign, spelling
from featurizers.dictionary._places import locate
from featurizers.dictionary.contents import DictionaryArrays
from featurizers.dictionary.quantized import unit_rows
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import (
    MEMORY_GB,
    Aspect,
    Format,
    Preset,
    Scaling,
    check_choice,
    resolve,
)
from featurizers.dictionary.sources import PathLike, Sources, is_archive

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ENGLISH = Path(__file__).with_name("english.dict")


class AttributeDictionary:
    """A vector for every word, from a canonical correlation analysis of words and their contexts.

    Make one with `build`, `load` or `english`. Methods take words as written, and normalise them.
    """

    def __init__(self, contents: DictionaryArrays) -> None:
        self._contents = contents

    @classmethod
    def build(
        cls,
        sources: Sources,
        *,
        preset: Preset = "syntax",
        window: int | None = None,
        rank: int | None = None,
        vocabulary: int | None = None,
        scaling: Scaling | None = None,
        bits: int = 8,
        sides: bool = True,
        tokenizer: Tokenizer | None = None,
        format: Format | None = None,
        encoding: str | None = None,
        memory: float = MEMORY_GB,
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> "AttributeDictionary":
        """Build from files, folders and globs, or from an iterable of lists of tokens.

        A file is raw text, a column file, n-gram counts or saved counts. `window`, `rank`,
        `vocabulary` and `scaling` override the preset; the rank is lowered if the text is too
        small for it. `bits` (8 or 4) is the precision of a coordinate, and `sides=False` leaves
        out the left and right aspects. `memory` is the budget in gigabytes, and
        `scheduler` the address of a Dask scheduler whose workers are to count.
        """
        from featurizers.dictionary import building, counting

        overrides = {"window": window, "rank": rank, "vocabulary": vocabulary, "scaling": scaling}
        settings = resolve(preset, {**overrides, "bits": bits})
        resources = Resources(memory, threads)
        count = partial(
            counting.count,
            *(sources, settings, tokenizer or Tokenizer(), resources),
            format=format,
            encoding=encoding,
            scheduler=scheduler,
            to_factor=True,
        )
        return cls(building.build(count, settings, resources, sides=sides))

    @classmethod
    def load(cls, path: PathLike, *, encoding: str | None = None) -> "AttributeDictionary":
        """Load a saved dictionary, or word2vec, GloVe or fastText vectors.

        Unless a file has that name, "english" is the dictionary in the package.
        """
        if str(path) == "english" and not Path(path).is_file():
            return cls.english()
        if is_archive(path):
            return cls(DictionaryArrays.load(path))
        return cls(DictionaryArrays.load_foreign(path, encoding))

    @classmethod
    def english(cls) -> "AttributeDictionary":
        """The dictionary in the package, built from English Wikipedia."""
        return cls(DictionaryArrays.load(_ENGLISH))

    def save(self, path: PathLike) -> None:
        self._contents.save(path)

    def export(self, path: PathLike, *, bundle: Aspect = "word") -> None:
        """Write one aspect in word2vec's format: binary for a `.bin` name, otherwise text."""
        if self._stored(bundle) != bundle:
            raise ConfigError(f"this dictionary has no {bundle} aspect, only {self.bundles[0]}")
        entries = zip(self.words, self._known(bundle), strict=True)
        foreign.write_vectors(path, entries, len(self.words), self.rank)

    @property
    def words(self) -> tuple[str, ...]:
        """The normalised words, commonest first."""
        return self._contents.words

    @property
    def counts(self) -> np.ndarray:
        """How often each of `words` occurred. For vectors from elsewhere, a guess from order."""
        return self._contents.counts.copy()

    @property
    def rank(self) -> int:
        return len(self._contents.aspects["word"].step)

    @property
    def bundles(self) -> tuple[str, ...]:
        """The aspects that are stored. Asking for another gives "word" in its place."""
        return tuple(self._contents.aspects)

    @property
    def spectrum(self) -> np.ndarray:
        """The singular value of each column. It is empty for vectors from elsewhere."""
        return self._contents.spectrum.copy()

    @property
    def tokenizer(self) -> Tokenizer:
        return self._contents.tokenizer

    def vectors(self, words: Iterable[str], *, bundle: Aspect = "word") -> np.ndarray:
        """float32 (words, rank), with unit rows and the columns in order of singular value.

        "word" is UD. "left" and "right" are V1 and V2: the word as the left and as the right
        neighbour of another. An unknown word gets a vector from its spelling.
        """
        contents, name = self._contents, self._stored(bundle)
        normal = self._normalize(words)
        rows = [contents.rows.get(word, -1) for word in normal]
        if -1 not in rows:  # Spares fitting the speller.
            return unit_rows(contents.aspects[name].rows(np.array(rows, int)))
        places = locate(normal, contents.rows, contents.speller.clues)
        return spelling.assemble(places, contents.aspects[name], contents.speller.effects(name))

    def neighbors(
        self, word: str, *, count: int = 10, bundle: Aspect = "word"
    ) -> list[tuple[str, float]]:
        """The `count` other words that are nearest to `word`, each with its cosine."""
        if count < 1:
            raise ConfigError(f"count must be at least 1, not {count}")
        cosines = self._known(bundle) @ self.vectors([word], bundle=bundle)[0]
        itself = self._contents.rows.get(self._normalize([word])[0])
        nearest = [row for row in np.argsort(-cosines, kind="stable")[: count + 1] if row != itself]
        return [(self.words[row], float(cosines[row])) for row in nearest[:count]]

    def coverage(self, words: Iterable[str]) -> float:
        """The share of `words` that the dictionary knows, counting repeats; 0 if there are none."""
        normal = self._normalize(words)
        return sum(map(self._contents.rows.__contains__, normal)) / max(len(normal), 1)

    def plot(
        self,
        groups: Mapping[str, Sequence[str]] | None = None,
        *,
        spectrum: bool = False,
        bundle: Aspect = "word",
    ) -> "Figure":
        """A matplotlib figure of named groups of words, of the singular values, or of both."""
        from featurizers.dictionary import plots

        if not isinstance(groups, Mapping | None):
            raise ConfigError('give groups of words by name, as in {"cities": ["Rome", "Oslo"]}')
        if not groups and not spectrum:
            raise ConfigError("there is nothing to plot: give groups of words, or spectrum=True")
        if spectrum and not len(self.spectrum):
            raise DataError("these vectors come from elsewhere, so they have no spectrum")
        vectors_of = partial(self.vectors, bundle=bundle)
        points = plots.known_points(groups or {}, self, self.tokenizer, vectors_of)
        return plots.draw(points, self.spectrum if spectrum else None)

    def _normalize(self, words: Iterable[str]) -> list[str]:
        if isinstance(words, str):
            raise DataError(f"expected a list of words, not the one string {words[:40]!r}")
        words = list(words)
        if strays := [word for word in words if not isinstance(word, str)]:
            raise DataError(f"a word must be a string, not {repr(strays[0])[:60]}")
        return self.tokenizer.normalize(words)

    def _stored(self, aspect: Aspect) -> Aspect:
        check_choice("bundle", aspect, get_args(Aspect))
        return aspect if aspect in self._contents.aspects else "word"

    def _known(self, aspect: Aspect) -> np.ndarray:
        return unit_rows(self._contents.aspects[self._stored(aspect)].rows(slice(None)))

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        """Whether the word is known, and so needs no vector from its spelling."""
        return isinstance(word, str) and self.coverage([word]) == 1

    def __getitem__(self, word: str) -> np.ndarray:
        return self.vectors([word])[0]

    def __repr__(self) -> str:
        return f"<AttributeDictionary of {len(self.words):,} words at rank {self.rank}>"
