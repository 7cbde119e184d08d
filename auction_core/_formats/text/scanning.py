"""Splits raw texts as a tokeniser's `sentences` does, but several times as fast if it is ours.

Ours split a run of characters between spaces the same wherever it stands. Most runs are plain words
that need no rule, and a sentence can end only at a run that has a stop or a line break.
"""

import unicodedata
from collections.abc import Sequence

import numpy as np

from auction_core._api.tokenizer import Span, Tokenizer, may_end_a_sentence, sentence_starts
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.splitting import BUILT_IN, sentences_of
from auction_core._kernels.scanning import Run, add_tokens

_LONGEST_KEPT, _MOST_KEPT = 40, 8192


class Scan:
    """The tokens of some texts, each text a document."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.texts: list[str] = []
        self.tokens: list[str] = []
        self.firsts: list[int] = []
        """The first token of each text, or the place where it would be."""
        self.sentences: list[int] = []
        """The first token of each sentence."""
        self._documents: list[int] = []
        self._starts: list[int] = []  # In the plain texts, which `_offsets` lead back from.
        self._offsets: list[Sequence[int]] = []

    def add(self, text: str) -> None:
        self.texts.append(text)
        self.firsts.append(first := len(self.tokens))
        later = self._add_ours(text) if type(self._tokenizer) in BUILT_IN else self._add_any(text)
        if len(self.tokens) > first:
            self._documents.append(first)
            self.sentences.append(first)
            self.sentences += later

    def extent(self, text: int, first: int, last: int) -> Span:
        """Where the tokens from `first` to `last` lie in the text of that number."""
        offsets, starts = self._offsets[text], self._starts
        return offsets[starts[first]], offsets[starts[last] + len(self.tokens[last]) - 1] + 1

    def corpus(self) -> Corpus:
        tokens = self.tokens
        if not all(map(str.isascii, self.texts)):
            tokens = [unicodedata.normalize("NFC", token) for token in tokens]
        sentences = np.array([*self.sentences, len(tokens)], np.int64)
        return Corpus._of_edges(
            tokens, sentences, np.array([*self._documents, len(tokens)], np.int64)
        )

    def _add_ours(self, text: str) -> list[int]:
        """Returns the first token of each sentence but the first."""
        tokenizer, tokens, starts = self._tokenizer, self.tokens, self._starts
        text, offsets = tokenizer._plain(text)
        self._offsets.append(offsets)
        suspects = add_tokens(
            tokens, starts, text, tokenizer._runs, self._split, tokenizer._keeps_words
        )
        return suspects and sentence_starts(
            text, tokens, starts, suspects, tokenizer._knows_the_web
        )

    def _split(self, run: str) -> Run:
        spans, known = self._tokenizer._spans(run), self._tokenizer._runs
        tokens = tuple([run[start:end] for start, end in spans])
        stops = [at + 1 for at, token in enumerate(tokens) if may_end_a_sentence(token)]
        suspect = 0 if not run.isprintable() else stops[0] if stops else -1
        found = tokens, tuple([start for start, _ in spans]), suspect
        if len(known) >= _MOST_KEPT:
            known.clear()
        if len(run) <= _LONGEST_KEPT:
            known[run] = found
        return found

    def _add_any(self, text: str) -> list[int]:
        self._offsets.append(range(len(text)))
        firsts = []
        for spans in sentences_of(text, self._tokenizer):
            firsts.append(len(self.tokens))
            self.tokens += [text[start:end] for start, end in spans]
            self._starts += [start for start, _ in spans]
        return firsts[1:]
