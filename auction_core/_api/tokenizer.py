"""The one rule that splits text into tokens, for building dictionaries and for prediction."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

Span = tuple[int, int]

# Abbreviations keep their full stop. Those that are also words ("no", "sat") are left out.
_TITLES = "adm|capt|cf|col|dr|ft|gen|gov|lt|messrs|mr|mrs|ms|mt|prof|rep|rev|sen|sgt|sr|sra|st|vs"
_MONTHS = "jan|feb|apr|aug|sept|oct|nov|dec"
_SHORTENINGS = r"ave|blvd|bros|calif|co|corp|dept|etc|fla|inc|jr|ltd|ph\.d|pp|vol"

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc"
_START = rf"[[\p{{L}}\p{{N}}_]--[{_UNSPACED}]]"
_REST = rf"[[\p{{L}}\p{{N}}_\p{{M}}\u00ad\u200c\u200d]--[{_UNSPACED}]]"
_CLITIC = rf"['’](?i:s|re|ve|ll|d|m)(?!{_REST})"
_NOT = rf"['’][tT](?!{_REST})"
_VISIBLE = r"[^\s\p{Cc}\u200b\ufeff]"
_MODIFIER = r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]"

# No branch matches white space or tells it from the edge of the text. So a run of other
# characters splits the same wherever it stands, and a corpus needs each distinct run split once.
_TOKEN = rf"""
    [A-Za-z]++ (?=[\ \n,;)"]|\Z)                              # these four are for speed alone
  | [,;:()"] (?![^\x00-\x7f])
  | \. (?=[\ \n])
  | [A-Za-z]{{7,}}+ (?=\.[\ \n])
  | https?:// [{_VISIBLE}--[<>"]]* [\w/]
  | [nN]{_NOT} | {_CLITIC}
  | (?: (?:\p{{L}}\p{{M}}*\.){{2,8}}+                         # U.S.
      | (?!I\.) \p{{Lu}}\p{{M}}*\.                            # an initial
      | (?=[A-Za-z]{{2,6}}+\.) (?i:{_TITLES}|{_MONTHS}|{_SHORTENINGS})\.
    ) (?!-?{_START}|\.\.)
  | (?:[\#@](?=\p{{L}}))? {_START}{_REST}*
    (?: (?: [-\u2010\u2011&@] | \.-
          | \.(?!\p{{Lu}}\p{{M}}*\p{{Ll}})                    # example.org, but not end.Next
          | (?<=\d)[,:/](?=\d)                                # 1,234  12:30  3/4
          | (?!{_CLITIC}|(?<=[nN]){_NOT})['’]                 # O'Brien
        ) {_START}{_REST}*
    )* (?!(?<=[nN]){_NOT})                                    # hand the n back to n't
  | \p{{Katakana}}[\p{{Katakana}}\u30fc\uff70\uff9e\uff9f\p{{M}}]*
  | \.{{2,}} | -{{2,}} | `` | ''
  | \p{{Regional_Indicator}}{{2}}
  | {_VISIBLE}{_MODIFIER}* (?:\u200d\p{{Extended_Pictographic}}{_MODIFIER}*)*
"""

_STOPS = frozenset([".", "!", "?", "...", "…", "؟", "।", "\u3002", "\uff01", "\uff1f"])
_CLOSERS = frozenset(["''", *"\"')]}’”»」』\uff09"])
_OPENING_WORDS = frozenset(
    "A An But He However I In It She That The There These They This We".split()  # noqa: SIM905
)
_LINE_BREAK = re.compile(r"\r\n|[\n\r\f\x85\u2028\u2029]")
_DIGIT = re.compile(r"\d")
_PLAIN_FORMS = str.maketrans("‘’“”\u2010\u2011", "''\"\"--")
_ZEROS = str.maketrans("123456789", "0" * 9)


@cache
def _pattern() -> Any:
    import regex

    # The guard spares each space a trial of every branch.
    return regex.compile(rf"(?![\ \n]) (?:{_TOKEN})", regex.VERSION1 | regex.VERBOSE)


@dataclass(frozen=True, kw_only=True)
class Tokenizer:
    """Splits text much as the Penn Treebank does, and normalises the tokens.

    "'s" and "n't" are tokens; "U.S.", "1,234.5", hyphenated words, URLs and emoji stay whole;
    each Han or hiragana character stands alone. The rule is fixed, and `version` numbers it.
    The settings change only `normalize`.
    """

    version: ClassVar[int] = 1

    lowercase: bool = True
    fold_digits: bool = True

    def tokens(self, text: str) -> list[str]:
        """The tokens of `text`, as written."""
        return _pattern().findall(text)

    def spans(self, text: str) -> list[Span]:
        """The (start, end) of each token, such that `text[start:end]` is the token."""
        return [match.span() for match in _pattern().finditer(text)]

    def sentences(self, text: str) -> list[list[Span]]:
        """The spans of the tokens, sentence by sentence.

        A sentence ends at a stop with its closing quotes, at an empty line, and at a line break
        unless the line seems to be wrapped: it ends in a comma or the next is in lower case.
        """
        sentences: list[list[Span]] = []
        last, last_end = "", 0
        for start, end in self.spans(text):
            token, gap = text[start:end], text[last_end:start]
            trails_stop = last in _STOPS and not gap and (token in _CLOSERS or token in _STOPS)
            if not sentences or (not trails_stop and _starts_sentence(last, gap, token)):
                sentences.append([])
            sentences[-1].append((start, end))
            last, last_end = (last if trails_stop else token), end
        return sentences

    def normalize(self, words: Iterable[str]) -> list[str]:
        """Each word in NFC with plain quotes and, as set, in lower case with 0 for every digit."""
        return [self._normalize(word) for word in words]

    def _normalize(self, word: str) -> str:
        if self.lowercase:
            word = word.lower()
        if word.isascii():
            return word.translate(_ZEROS) if self.fold_digits and not word.isalpha() else word
        word = unicodedata.normalize("NFC", word.translate(_PLAIN_FORMS))
        return _DIGIT.sub("0", word) if self.fold_digits else word


def _starts_sentence(last: str, gap: str, token: str) -> bool:
    """Whether a sentence ends between the tokens `last` and `token`, which `gap` separates."""
    breaks = 0 if gap == " " else len(_LINE_BREAK.findall(gap))
    if breaks > 1:
        return True
    if last in _STOPS:
        # Only a full stop ends a sentence before lower case: "Yahoo! said", but caseless text too.
        return last == "." or breaks > 0 or not (token[0].islower() or token == ",")
    if last.endswith("."):
        return token in _OPENING_WORDS and last[:-1].lower() not in _TITLES.split("|")
    return breaks > 0 and last != "," and not token[0].islower()
