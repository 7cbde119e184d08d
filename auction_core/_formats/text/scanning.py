"""Splits raw texts as a tokeniser's `sentences` does, but several times as fast if it is ours.

Ours split a run of characters between spaces the same wherever it stands. Most runs are plain words
that need no rule, and a sentence can end only at a run that has a stop or a line break.
"""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from auction_core._api.tokenizer import Tokenizer, may_end_a_sentence, sentence_starts
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.splitting import BUILT_IN, sentences_of

_LONGEST_KEPT = 40

_Run = tuple[tuple[str, ...], tuple[int, ...], bool]
"""The tokens, where each starts, and whether a sentence may end in or after the run."""


class Scan:
    """The tokens of some texts, each text a document. `starts` are offsets in their own texts."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._rule = tokenizer, type(tokenizer)
        self.texts: list[str] = []
        self.tokens: list[str] = []
        self.starts: list[int] = []
        self.firsts: list[int] = []
        """The first token of each text, or the place where it would be."""
        self._sentences: list[int] = []
        self._documents: list[int] = []

    def add(self, text: str) -> None:
        self.texts.append(text)
        self.firsts.append(first := len(self.tokens))
        later = self._add_ours(text) if self._rule in BUILT_IN else self._add_any(text)
        if len(self.tokens) > first:
            self._documents.append(first)
            self._sentences.append(first)
            self._sentences += later

    def corpus(self) -> Corpus:
        tokens = self.tokens
        if not all(map(str.isascii, self.texts)):
            tokens = [unicodedata.normalize("NFC", token) for token in tokens]
        sentences = np.array([*self._sentences, len(tokens)], np.int64)
        return Corpus._of_edges(
            tokens, sentences, np.array([*self._documents, len(tokens)], np.int64)
        )

    def _add_ours(self, text: str) -> Iterable[int]:
        """Returns the first token of each sentence but the first."""
        tokens, starts = self.tokens, self.starts
        first, at, plain = len(tokens), 0, text.isascii()
        suspects: list[int] = []
        for run in text.split(" "):
            if run.isalpha() and (plain or run.isascii()):
                tokens.append(run)
                starts.append(at)
            else:
                own, offsets, may_end = (_split if len(run) > _LONGEST_KEPT else _kept)(
                    run, self._rule
                )
                if may_end:
                    suspects += range(len(tokens), len(tokens) + len(own) + 1)
                tokens += own
                for offset in offsets:
                    starts.append(at + offset)
            at += len(run) + 1
        if not suspects:
            return ()
        inner = [at for at in dict.fromkeys(suspects) if first < at < len(tokens)]
        return sentence_starts(text, tokens, starts, inner, self._rule._knows_the_web)

    def _add_any(self, text: str) -> Iterable[int]:
        firsts = []
        for spans in sentences_of(text, self._tokenizer):
            firsts.append(len(self.tokens))
            self.tokens += [text[start:end] for start, end in spans]
            self.starts += [start for start, _ in spans]
        return firsts[1:]


def _split(run: str, rule: type[Tokenizer]) -> _Run:
    spans = _instance(rule).spans(run)
    tokens = tuple([run[start:end] for start, end in spans])
    may_end = not run.isprintable() or any(map(may_end_a_sentence, tokens))
    return tokens, tuple([start for start, _ in spans]), may_end


@lru_cache
def _instance(rule: type[Tokenizer]) -> Tokenizer:
    return rule()


_kept = lru_cache(maxsize=8192)(_split)
