"""The default tokeniser: the fixed rule of `web.v1`, amended to suit a tagger's training text.

The amendments speak of kinds of character: "a" is a letter that has case, "0" a digit, and the name
of a script, such as "THAI", a letter of that script. Any other character stands for itself.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Annotated

from pydantic import StringConstraints

from auction_core._api.tokenizer import Span, Tokenizer, WebTokenizer
from auction_core._formats.text.typography import Plain, plain_text

UNSPACED = frozenset(["CJK", "HIRAGANA", "KATAKANA", "KHMER", "LAO", "MYANMAR", "THAI", "TIBETAN"])
LONGEST_WORD = 30
LETTER_OR_DIGIT = r"[^\W_\u3040-\u30ff\u3400-\u9fff]"  # The fixed rule parts Han and kana already.
MARK = r"(?!(?<=[nN])['’][tT]\b)[!-/:-@\[-`{-~’·\u2010-\u2013]"
JOINER = re.compile(rf"(?<={LETTER_OR_DIGIT}){MARK}(?={LETTER_OR_DIGIT})")
"""A punctuation mark between letters or digits. That of "n't" is left to the fixed rule."""
QUANTITY = re.compile(r"(?<![^\W_])\d+([^\W\d_]{1,5})(?![^\W_])")
ADDRESS = re.compile(r"://|^www\.|\w@[\w-]+\.\w|\w\.(?:[a-z]{2,}/|(?:com|org|net|edu|gov)\b)")
_CLITIC = re.compile(r"(?i:s|re|ve|ll|d|m)\b")
_PLAIN_MARKS = {"’": "'", "\u2010": "-", "\u2011": "-"}


@lru_cache(maxsize=8192)
def kind_of(character: str) -> str:
    """A capital is "A". An accent, or a letter that continues a Korean syllable, has no kind."""
    if character.isdigit():
        return "0"
    if character.isupper() or character.islower():
        return "A" if character.isupper() else "a"
    if (
        unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")
        or "\u1160" <= character < "\u1200"
    ):
        return ""
    if character.isalpha():
        return re.split("[ -]", unicodedata.name(character, "a").removeprefix("HALFWIDTH "))[0]
    return character


def junction(word: str, at: int) -> str | None:
    """The kinds of the characters before and after an offset, as in "0 a", if it may be a cut."""
    before = at - 1
    while before and not kind_of(word[before]):
        before -= 1
    kinds = [kind_of(word[before]), kind_of(word[at])]
    if not all(kinds) or JOINER.match(word, at) or JOINER.match(word, at - 1):
        return None
    return " ".join(kinds if kinds == ["a", "A"] else ["a" if k == "A" else k for k in kinds])


def setting(before: str, mark: str, after: str) -> str:
    """What a mark stands between: "0-0" for digits, "a's" for an English clitic, or else "a-a"."""
    mark = _PLAIN_MARKS.get(mark, mark)
    if mark == "'" and _CLITIC.match(after):
        return "a's"
    return f"0{mark}0" if before.isdigit() and after[0].isdigit() else f"a{mark}a"


class AdaptiveTokenizer(WebTokenizer):
    """As `web.v1`, but it sees through a page's layout, and a tagger teaches it its own tokens."""

    kind = "web.v2"

    learn: bool = True
    """Whether a tagger's fit adds to the options below, from its training tokens or spans."""
    marks: tuple[Annotated[str, StringConstraints(pattern=r"^[a0] ?\S ?[a0s]$")], ...] = ()
    """How to split at a mark inside a word, shown by spaces: `a - a`, `a' a`, `0/0`."""
    cuts: tuple[str, ...] = ()
    """Kinds of character to cut between: `0 a` for "500mg", `THAI THAI` for every Thai letter."""
    units: tuple[str, ...] = ()
    """Words to cut from a number that they follow."""
    prefixes: tuple[str, ...] = ()
    """Letters to cut from the start of a word."""
    suffixes: tuple[str, ...] = ()
    """Letters to cut from the end of a word."""
    words: tuple[str, ...] = ()
    """Tokens that stay whole, whatever the other rules say."""
    endings: tuple[str, ...] = ()
    """Words that end compounds, as "based" does. A hyphen before one stays at the end of a line."""

    def tokens(self, text: str) -> list[str]:
        """The tokens as a model reads them: without invisible characters and line-end hyphens."""
        text = self._plain(text)[0]
        return [text[start:end] for start, end in self._spans(text)]

    def spans(self, text: str) -> list[Span]:
        text, offsets = self._plain(text)
        return [(offsets[start], offsets[end - 1] + 1) for start, end in self._spans(text)]

    def sentences(self, text: str) -> list[list[Span]]:
        text, offsets = self._plain(text)
        sentences = self._sentences(text, self._spans(text))
        return [[(offsets[a], offsets[b - 1] + 1) for a, b in spans] for spans in sentences]

    def _plain(self, text: str) -> Plain:
        return plain_text(text, self._endings)

    def _spans(self, text: str) -> list[Span]:
        spans = Tokenizer._spans(self, text)
        if not (
            self.marks or self.cuts or self.units or self.prefixes or self.suffixes or self.words
        ):
            return spans
        found: list[Span] = []
        for edges in _touching(spans):
            first, word = edges[0], text[edges[0] : edges[-1]]
            cuts = {edge - first for edge in edges}
            if not ADDRESS.search(word):
                cuts = self._amended(word, cuts)
            found += pairwise([first + cut for cut in self._rejoined(word, sorted(cuts))])
        return found

    def _amended(self, word: str, cuts: set[int]) -> set[int]:
        """The edges of the tokens in a stretch with no spaces, given those of the fixed rule."""
        for start, end in pairwise(sorted(cuts) if self.prefixes or self.suffixes else ()):
            token = word[start:end]
            cuts.update(start + len(part) for part in self.prefixes if token.startswith(part))
            cuts.update(end - len(part) for part in self.suffixes if token.endswith(part))
        if self.cuts:
            cuts.update(at for at in range(1, len(word)) if junction(word, at) in self.cuts)
        for match in QUANTITY.finditer(word) if self.units else ():
            if match[1] in self.units:
                cuts.add(match.start(1))
        for match in JOINER.finditer(word) if self.marks else ():
            at = match.start()
            if rule := self._marks.get(setting(word[at - 1], match[0], word[at + 1 : at + 4])):
                cuts -= {at, at + 1}
                cuts.update(cut for cut, c in ((at, rule[1]), (at + 1, rule[-2])) if c == " ")
        return cuts

    def _rejoined(self, word: str, cuts: list[int]) -> list[int]:
        """Without the cuts inside `words`. The first and then the longest match wins.

        In a script that has `words`, letters that make none are taken for one new word.
        """
        if not self.words or len(cuts) < 3:
            return cuts
        kept, at, unknown = [0], 0, ""
        while at < len(cuts) - 1:
            reach = range(min(at + LONGEST_WORD, len(cuts) - 1), at, -1)
            pieces = ((to, unicodedata.normalize("NFC", word[cuts[at] : cuts[to]])) for to in reach)
            stop = next((to for to, piece in pieces if piece in self._words), None)
            script = "" if stop else kind_of(word[cuts[at]])
            if script == unknown and script in self._scripts:
                kept.pop()
            at, unknown = stop or at + 1, script
            kept.append(cuts[at])
        return kept

    @property
    def _keeps_words(self) -> bool:
        return not ("a A" in self.cuts or self.prefixes or self.suffixes) and "a a" not in self.cuts

    def _heeds_digits(self, run: str) -> bool:
        return bool(self._numerals and self._numerals.search(run))

    @cached_property
    def _numerals(self) -> re.Pattern[str] | None:
        """Finds the amendments that spell out a digit."""
        parts = self.words + self.prefixes + self.suffixes
        found = [re.escape(part) for part in parts if any(map(str.isdigit, part))]
        return re.compile("|".join(found)) if found else None

    @cached_property
    def _marks(self) -> dict[str, str]:
        return {rule.replace(" ", ""): rule for rule in self.marks}

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def _endings(self) -> frozenset[str]:
        return frozenset(self.endings)

    @cached_property
    def _scripts(self) -> set[str]:
        """Those that are cut into letters, and then joined into `words`."""
        kinds = {kind_of(word[0]) for word in self.words if word}
        return {kind for kind in kinds if f"{kind} {kind}" in self.cuts}


def _touching(spans: list[Span]) -> Iterator[list[int]]:
    """The edges of each stretch of tokens that have nothing between them."""
    edges: list[int] = []
    for start, end in spans:
        if edges and edges[-1] != start:
            yield edges
            edges = []
        edges += [end] if edges else [start, end]
    if edges:
        yield edges
