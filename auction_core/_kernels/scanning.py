# cython: boundscheck=True
"""The loop over the runs of characters between the spaces of a text, and the way back to them."""

from collections.abc import Callable, Sequence
from typing import Any

Run = tuple[tuple[str, ...], tuple[int, ...], int]
"""A run's tokens, where each starts, and the first that may begin a sentence, or -1. That may be
the token after the run."""


class Tokens:
    """The tokens of some texts, each text a document."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.tokens: list[str] = []
        self.firsts: list[int] = []
        """The first token of each text, or the place where it would be."""
        self.sentences: list[int] = []
        """The first token of each sentence."""
        self.documents: list[int] = []
        self.starts: list[int] = []
        """Of the tokens, in the plain texts."""
        self._offsets: list[Sequence[int]] = []

    def begin(self, text: str, offsets: Sequence[int]) -> None:
        """`offsets` lead back to the text from the plain text whose tokens come next."""
        self.texts.append(text)
        self.firsts.append(len(self.tokens))
        self._offsets.append(offsets)

    def add_runs(
        self, plain: str, known: dict[str, Run], split: Callable[[str], Run], whole: bool
    ) -> list[int]:
        """Adds the tokens of a plain text, and returns those that may begin a later sentence.

        If `whole`, a run of ASCII letters, or of digits, is a token. Any other that is not `known`
        is given to `split`.
        """
        suspects: list[int] = []
        tokens, starts = self.tokens, self.starts
        first, at = len(tokens), 0
        for run in plain.split(" "):
            if whole and run.isascii() and (run.isalpha() or run.isdigit()):
                tokens.append(run)
                starts.append(at)
            else:
                own, offsets, suspect = known.get(run) or split(run)
                if suspect >= 0:
                    last = suspects[len(suspects) - 1] if suspects else first
                    since = max(len(tokens) + suspect, last + 1)
                    for token in range(since, len(tokens) + len(own) + 1):
                        suspects.append(token)
                tokens.extend(own)
                for offset in offsets:
                    starts.append(at + offset)
            at += len(run) + 1
        if suspects and suspects[len(suspects) - 1] == len(tokens):
            suspects.pop()
        if len(tokens) > first:
            self.documents.append(first)
            self.sentences.append(first)
        return suspects

    def extent(self, text: int, first: int, last: int) -> tuple[int, int]:
        """Where the tokens from `first` to `last` lie in the text of that number."""
        offsets, starts = self._offsets[text], self.starts
        return offsets[starts[first]], offsets[starts[last] + len(self.tokens[last]) - 1] + 1

    def placed(
        self,
        make: Callable[[str, str, int, int, float], Any],
        firsts: list[int],
        stops: list[int],
        labels: list[str],
        chances: list[float],
    ) -> list[list[Any]]:
        """For each text, `make(words, label, start, end, chance)` of its spans, given in order."""
        found: list[list[Any]] = [[] for _ in self.texts]
        at = 0
        for span in range(len(firsts)):
            while at + 1 < len(self.firsts) and self.firsts[at + 1] <= firsts[span]:
                at += 1
            start, end = self.extent(at, firsts[span], stops[span] - 1)
            found[at].append(
                make(self.texts[at][start:end], labels[span], start, end, chances[span])
            )
        return found
