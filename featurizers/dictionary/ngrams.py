"""Files of n-gram counts, one n-gram to a line.

Web 1T               words TAB count
Google Books 2012    words TAB year TAB count TAB volumes       (2009 also has pages)
Google Books 2020    words TAB year,count,volumes TAB year,count,volumes ...
"""

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from auction_core import DataError

if TYPE_CHECKING:
    from featurizers.dictionary._polars import pl

_LONGEST = 7  # words; anything longer is a sentence with its label
_COUNT = "[0-9]{1,15}"
_LINE = (
    rf"^[^\t]+(?:\t{_COUNT}|\t[0-9]{{4}}\t{_COUNT}(?:\t[0-9]+){{1,2}}"
    rf"|(?:\t[0-9]{{4}},{_COUNT},[0-9]+)+)\s*$"
)
_RESAVED = re.compile(r"[^\t ]+(?: [^\t ]+){0,4}[,;]\d+")
# Google Books repeats each n-gram with parts of speech, which would count it several times.
_TAGGED = r"_(?:NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|ROOT|X|\.)_?(?: |$)"
_SENTENCE_ENDS = ["</S>", "_END_"]
_MARKS = frozenset(["<S>", "_START_", "<UNK>", *_SENTENCE_ENDS])


class NgramBatch(NamedTuple):
    """The tokens `words[codes]`, with "" after each n-gram.

    The pairs that start at a token count `weights` times. The n-grams of a text overlap, so each
    stands only for its first word. The last of a sentence also stands for the others, which start
    no n-gram of their own.
    """

    words: list[str]
    codes: np.ndarray
    weights: np.ndarray


def looks_like(lines: list[str]) -> bool:
    """Whether most lines are n-gram counts. The rest are then errors, not text."""
    matches = [line for line in lines if line.count(" ") < _LONGEST and re.match(_LINE, line)]
    return 2 * len(matches) > len(lines)


def looks_resaved(lines: list[str]) -> bool:
    """Whether a spreadsheet has turned the tabs of such a file into commas or semicolons."""
    return len(lines) > 1 and all(map(_RESAVED.fullmatch, lines[1:]))


def parse(lines: list[str], name: str, first: int) -> NgramBatch:
    """Some lines of the file `name`, of which the first has the number `first`."""
    from featurizers.dictionary._polars import pl
    from featurizers.dictionary.vocabulary import positions

    entries = _entries(pl.Series("line", lines, pl.String), name, first)
    if entries.is_empty():
        return NgramBatch([""], np.zeros(1, np.int32), np.zeros(1, np.int64))
    grams = (entries["words"] + " \n").str.split(" ")
    tokens = grams.explode()
    distinct = tokens.unique()
    sizes = grams.list.len().to_numpy().astype(np.int64)
    places = np.arange(len(tokens)) - np.repeat(sizes.cumsum() - sizes, sizes)
    ends = grams.list.get(-2).str.to_uppercase().is_in(_SENTENCE_ENDS).to_numpy()
    counted = places < np.repeat(np.where(ends, sizes - 1, 1), sizes)
    return NgramBatch(
        words=["" if w.upper() in _MARKS or w == "\n" else w for w in distinct.to_list()],
        codes=positions(tokens, distinct),
        weights=np.repeat(entries["count"].to_numpy(), sizes) * counted,
    )


def _entries(lines: "pl.Series", name: str, first: int) -> "pl.DataFrame":
    """Each n-gram's `words`, with single spaces between, and its `count` over all the years."""
    from featurizers.dictionary._polars import pl

    good = lines.str.contains(_LINE)
    if len(bad := (~good & lines.str.contains(r"\S")).arg_true()):
        raise DataError(
            f"{name}, line {first + bad[0]}: expected words, a tab and counts as in Web 1T or "
            "Google Books; if this is not a file of n-grams, give --format text"
        )
    lines = lines.filter(good)
    fields = lines.str.strip_chars_end().str.splitn("\t", 4).struct.unnest()
    words, second, third = fields.get_columns()[:3]
    counts = third.fill_null(second).cast(pl.Int64, strict=False)
    if counts.has_nulls():
        years = lines.str.extract_all(r"\t[0-9]{4},[0-9]+")
        totals = years.list.eval(pl.element().str.slice(6).cast(pl.Int64)).list.sum()
        counts = counts.fill_null(totals)
    words = words.str.strip_chars(" ").str.replace_all("  +", " ")
    entries = pl.DataFrame({"words": words, "count": counts})
    kept = entries.filter(words.str.len_bytes() > 0, ~words.str.contains(_TAGGED))
    return kept.group_by("words").sum()
