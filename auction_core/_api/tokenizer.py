"""The rules that split text into tokens and sentences, and the base of a plugin's rule."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, ClassVar

from auction_core._api.component import Component
from auction_core._kernels.forms import normalized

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
_DOMAIN = "(?:com|org|net|edu|gov|info|io|ai|co|dev|app|ly|me|uk|de|fr|eu|ca|au)"
_MODIFIER = r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]"

# No branch matches white space or tells it from the edge of the text. So a run of other
# characters splits the same wherever it stands, and a corpus needs each distinct run split once.
_COMMON = r"""
    [A-Za-z]++ (?=[\ \n,;)"]|\Z)                              # these four are for speed alone
  | [,;:()"] (?![^\x00-\x7f])
  | \. (?=[\ \n])
  | [A-Za-z]{7,}+ (?=\.[\ \n])
"""
_HOST = rf"{_START}[{_REST}\-]{{0,62}}+"
_PATH = rf"""
    (?: [{_VISIBLE}--[<>"()“”\u3000-\u303f\uff00-\uff65]] | \( [{_VISIBLE}--[()]]{{0,200}}+ \) )+
    (?<=[\w/=)])
"""
_ADDRESS = rf"""
    (?=[^\s@]{{1,80}}+@) (?i:mailto:)? {_START} (?:[{_REST}%+\-]|[.']{_START})*+
        @ {_HOST} (?:\.{_HOST})+
  | (?: [A-Za-z]{{2,10}}+:// | (?i:www)\.(?={_START}) ) {_PATH}
  | (?:{_HOST}\.){{1,5}} {_DOMAIN} (?::\d{{2,5}})? (?: / (?:{_PATH})? | (?![{_REST}\-@]|\.[a-z]) )
"""
_TOKEN = rf"""
    https?:// [{_VISIBLE}--[<>"]]* [\w/]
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
# A page break, or a second line break, in the white space between two tokens.
_PARAGRAPH = re.compile(r"[\f\u2029]|(?>\r\n|[\n\r\x85\u2028])[^\n\r\x85\u2028]*+.", re.DOTALL)


@cache
def _pattern(addresses: bool) -> Any:
    import regex

    # The guard spares each space a trial of every branch.
    branches = "|".join([_COMMON, *[_ADDRESS] * addresses, _TOKEN])
    return regex.compile(rf"(?![\ \n]) (?:{branches})", regex.VERSION1 | regex.VERBOSE)


class Tokenizer(Component):
    """Splits text much as the Penn Treebank does, and normalises the tokens.

    "'s" and "n't" are tokens; "U.S.", "1,234.5", hyphenated words, URLs and emoji stay whole;
    each Han or hiragana character stands alone. The rule is fixed, and `version` numbers it.
    A plugin's subclass has its own `kind`, and defines `spans` or `tokens`.
    """

    kind = "treebank.v1"
    version: ClassVar[int] = 1
    _knows_the_web: ClassVar[bool] = False

    lowercase: bool = True
    """Whether `normalize` lowers the case. Tokens stay as written."""
    fold_digits: bool = True
    """Whether `normalize` writes 0 for every digit."""

    def tokens(self, text: str) -> list[str]:
        """The tokens of `text`, as written."""
        if self._defines("spans") and not self._defines("tokens"):
            return [text[start:end] for start, end in self.spans(text)]
        return _pattern(self._knows_the_web).findall(text)

    def spans(self, text: str) -> list[Span]:
        """The (start, end) of each token, such that `text[start:end]` is the token."""
        if self._defines("tokens") and not self._defines("spans"):
            return _located(self.tokens(text), text)
        return self._spans(text)

    def _spans(self, text: str) -> list[Span]:
        return [match.span() for match in _pattern(self._knows_the_web).finditer(text)]

    def _plain(self, text: str) -> tuple[str, Sequence[int]]:
        """The text that `_spans` splits, and the offset in `text` of each of its characters."""
        return text, range(len(text))

    @property
    def _runs(self) -> dict[str, Any]:
        """How some runs of characters between spaces were split, for `Scan` to fill and to read."""
        # Not a cached_property, whose lock a fork could copy while another thread held it.
        return vars(self).setdefault("_known_runs", {})

    @property
    def _keeps_words(self) -> bool:
        """Whether a run of ASCII letters, or of digits, is always one token."""
        return True

    def _heeds_digits(self, run: str) -> bool:
        """Whether some ASCII characters may split otherwise than with other digits for theirs."""
        return False

    def _defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Tokenizer, method)

    def sentences(self, text: str) -> list[list[Span]]:
        """The spans of the tokens, sentence by sentence.

        A sentence ends at a stop with its closing quotes, at an empty line, and at a line break
        unless the line seems to be wrapped: it ends in a comma or the next is in lower case.
        """
        return self._sentences(text, list(self.spans(text)))

    def _sentences(self, text: str, spans: list[Span]) -> list[list[Span]]:
        tokens, starts = [text[a:b] for a, b in spans], [start for start, _ in spans]
        later = sentence_starts(text, tokens, starts, range(1, len(spans)), self._knows_the_web)
        return [spans[a:b] for a, b in pairwise([0, *later, len(spans)])] if spans else []

    def normalize(self, words: Iterable[str]) -> list[str]:
        """Each word in NFC with plain quotes and, as set, in lower case with 0 for every digit."""
        return normalized(words, self.lowercase, self.fold_digits)


class WebTokenizer(Tokenizer):
    """As `treebank.v1`, but e-mail and web addresses stay whole, and a wrapped line is a space."""

    kind = "web.v1"
    _knows_the_web: ClassVar[bool] = True


# Programs may read these defaults from the class, where pydantic does not leave them.
Tokenizer.lowercase = Tokenizer.fold_digits = True


def _located(tokens: Iterable[str], text: str) -> list[Span]:
    spans, end = [], 0
    for token in tokens:
        if (start := text.find(token, end)) < 0:
            raise ValueError(f"the token {token!r} is not the next in the text; define `spans`")
        spans.append((start, end := start + len(token)))
    return spans


def may_end_a_sentence(token: str) -> bool:
    """After any other token, only a line break ends one."""
    return token in _STOPS or token.endswith(".")


def sentence_starts(
    text: str, tokens: list[str], starts: list[int], suspects: Iterable[int], wraps: bool
) -> list[int]:
    """Those `suspects` that begin a sentence. They are in order, and never the first token."""
    found, stop, trailing = [], "", -1
    for at in suspects:
        token, last = tokens[at], stop if trailing == at - 1 else tokens[at - 1]
        gap = text[starts[at - 1] + len(tokens[at - 1]) : starts[at]]
        if wraps and gap != " " and gap and not _PARAGRAPH.search(gap):
            gap = " "
        if last in _STOPS and not gap and (token in _CLOSERS or token in _STOPS):
            stop, trailing = last, at
        elif _starts_sentence(last, gap, token):
            found.append(at)
    return found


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
