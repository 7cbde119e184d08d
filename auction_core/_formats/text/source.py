"""One reading of a file of tagged text: what the built-in readers are given."""

import warnings
from collections import Counter
from collections.abc import Callable

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.opening import PathLike
from auction_core._formats.options import AnyOptions, TagOptions
from auction_core._formats.problems import counted
from auction_core._formats.source import DataFile
from auction_core._formats.tables.numerals import Numeral
from auction_core._formats.text.adaptive import AdaptiveTokenizer
from auction_core._formats.text.corpus import Corpus, check_lengths, checked


class TaggedFile(DataFile):
    """A built-in Reader's `texts` may yield Corpus chunks, which write back the file's layout."""

    options: AnyOptions
    size: int | None = None
    """About how many tokens make a chunk, or None for the whole file as one."""
    has_split_all = False
    """Whether `tokenizer` made all the tokens so far, and the file gave none."""
    is_written_back = True
    """If not, and no tags are asked for, there is no need to find the column that has them."""

    def __init__(self, path: PathLike, options: TagOptions, labelled: bool | None) -> None:
        """Tags are required (`labelled` is True), ignored (False) or taken if present."""
        # Tokens may come in a table, whose readers have options of their own.
        widened = AnyOptions(**{k: v for k, v in options if k in AnyOptions.model_fields})
        widened._readers = options._readers
        super().__init__(path, widened)
        self.labelled = labelled
        self.fractions = Numeral if labelled is False else float
        """The type of JSON's fractions. What is written back must keep its digits."""
        self.tokenizer: Tokenizer = options._tokenizer or AdaptiveTokenizer()
        self._tallies: Counter[tuple[str, str]] = Counter()

    def first_lines(self) -> list[str]:
        """The lines of `head` that are not blank, without their padding."""
        return [row for line in self.head() if (row := line.strip(" \t"))]

    def tally(self, fact: str, noun: str, count: int = 1) -> None:
        """Note how many of something there have been so far."""
        self._tallies[fact, noun] += count
        counts = self._tallies.items()
        self.note(fact, ", ".join(counted(n, what) for (f, what), n in counts if f == fact))

    def warn(self, cause: str) -> None:
        warnings.warn(f"{self.name}: {cause}", AuctionWarning, stacklevel=2)

    def checked(self, corpus: Corpus, line_of: Callable[[int], int | np.integer]) -> Corpus:
        if self.labelled is not False:  # Text that is only to be tagged may hold anything.
            check_lengths(corpus, self.problems, line_of)
        return checked(corpus, self.problems, line_of, self.note)
