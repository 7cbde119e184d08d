"""Word lists, or gazetteers: names of one kind, each of one word or several."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from unicodedata import category

import numpy as np

from auction_core import DataError, Feature, Featurizer, Transform, View
from auction_core.files import read_lines
from auction_core.text import Tokenizer, WebTokenizer

_PARTS = ("in", "begins", "ends")
_ELISION = re.compile(r"(?<=\w)'(?=\w\w)")  # As in "d'Or".
_HYPHEN = re.compile(r"(?<=\w)-(?=\w)")


class Listed(Transform):
    """Whether a token lies in, begins or ends a listed phrase. Longer and earlier matches win."""

    kind = "listed.v1"
    title: str
    phrases: tuple[tuple[str, ...], ...]
    lowercase: bool

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """For each first word, the lengths of its phrases, longest first."""
        found: dict[str, set[int]] = {}
        for phrase in self.phrases:
            found.setdefault(phrase[0], set()).add(len(phrase))
        return {word: sorted(lengths, reverse=True) for word, lengths in found.items()}

    @cached_property
    def _known(self) -> frozenset[tuple[str, ...]]:
        return frozenset(self.phrases)

    def apply(self, tokens: np.ndarray, sequences: np.ndarray) -> np.ndarray:
        tokenizer = Tokenizer(lowercase=self.lowercase, fold_digits=False)
        words = tokenizer.normalize(token or "" for token in tokens.tolist())
        marks, free = np.zeros((len(words), len(_PARTS)), np.float32), 0
        for start, word in enumerate(words):
            for length in self._lengths.get(word, ()) if start >= free else ():
                stop = start + length
                within = stop <= len(words) and sequences[stop - 1] == sequences[start]
                if within and tuple(words[start:stop]) in self._known:
                    marks[start:stop, 0] = marks[start, 1] = marks[stop - 1, 2] = 1
                    free = stop
                    break
        return marks

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(_PARTS)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[{inputs[0].name} in {self.title}]"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"[{inputs[0].name} {_PARTS[index]} {self.title}]"


class WordLists(Featurizer):
    """For each file of names, one to a line, a block that marks where the text matches them."""

    kind = "word_lists"
    marks_a_list = True
    files: tuple[Path, ...] = ()
    """The lists. They are copied into the model."""
    column: str = "word"
    """The column of words."""
    lowercase: bool = True
    """Match in any letter case."""
    encoding: str | None = None
    """The files' encoding, if it is not UTF-8."""

    def features(self, view: View) -> list[Feature]:
        return [
            self._read(path).of(view.column(self.column), view.sequences) for path in self.files
        ]

    def _read(self, path: Path) -> Listed:
        tokenizer = Tokenizer(lowercase=self.lowercase, fold_digits=False)
        lines = read_lines(path, encoding=self.encoding)
        # The text to match may have an address as one token, or cut at its dots.
        splits = (tokenizer.tokens, WebTokenizer().tokens)
        spellings = (spelling for line in lines for spelling in _spellings(line))
        phrases = {
            tuple(tokenizer.normalize(split(each))) for each in spellings for split in splits
        }
        phrases |= {tuple(_ELISION.sub("' ", " ".join(phrase)).split()) for phrase in phrases}
        phrases.discard(())
        if not phrases:
            raise DataError(f"the word list {path} is empty")
        title = path.name.partition(".")[0] or path.name
        return Listed(title=title, phrases=tuple(sorted(phrases)), lowercase=self.lowercase)


def _spellings(name: str) -> set[str]:
    """The name as it is, and split at its hyphens and into letters with no case.

    A tagger splits text as its training text was split, which may be in any of these ways.
    """
    if name.isascii() and name.replace(" ", "").isalnum():
        return {name}
    found = {name, _HYPHEN.sub(" - ", name)}
    found |= {"".join(f" {c}" if category(c) == "Lo" else c for c in each) for each in found}
    return found


COMPONENTS = (WordLists, Listed)
