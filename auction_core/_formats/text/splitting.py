"""Calls a tokeniser, and holds a plugin's to its contract."""

from itertools import chain, pairwise
from typing import Any

from auction_core._api.errors import PluginError, plugin_fault
from auction_core._api.tokenizer import Span, Tokenizer, WebTokenizer
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import as_text
from auction_core._formats.text.adaptive import AdaptiveTokenizer

BUILT_IN = (Tokenizer, WebTokenizer, AdaptiveTokenizer)


def sentences_of(text: str, tokenizer: Tokenizer) -> list[list[Span]]:
    """The spans of a plugin's tokens, in order, in sentences that are not empty."""
    try:
        found = [[(int(a), int(b)) for a, b in spans] for spans in tokenizer.sentences(text)]
        spans = list(chain.from_iterable(found))
        edges = pairwise([0, *chain.from_iterable(spans), len(text)])
        if any(a > b for a, b in edges) or any(a == b for a, b in spans):
            raise PluginError(
                "its spans must be in order, in the text, and not empty or overlapping"
            )
    except MemoryError:
        raise
    except Exception as error:
        where = f"tokenizer {tokenizer.kind!r}, on {quote(text)}"
        raise PluginError(f"{where}: {plugin_fault(error)}") from error
    return [spans for spans in found if spans]


class Splitter(dict[str, list[str]]):
    """A tokeniser, with a memory if it is ours: these split a run the same wherever it stands."""

    def __init__(self, tokenizer: Tokenizer | None = None) -> None:
        self.tokenizer = tokenizer or Tokenizer()

    def __missing__(self, run: str) -> list[str]:
        self[run] = tokens = self.tokenizer.tokens(run)
        return tokens

    def tokens(self, text: Any) -> list[str]:
        """A list counts as tokens already, and a missing text as an empty one."""
        if isinstance(text, list):
            return list(map(as_text, text))
        text = as_text(text)
        if type(self.tokenizer) in BUILT_IN:
            runs = self.tokenizer._plain(text)[0].split()
            return list(chain.from_iterable(map(self.__getitem__, runs)))
        return [text[a:b] for spans in sentences_of(text, self.tokenizer) for a, b in spans]
