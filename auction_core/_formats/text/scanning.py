"""Splits raw texts as a tokeniser's `sentences` does, but several times as fast if it is ours.

Ours split a run of characters between spaces the same wherever it stands. Most runs are plain words
that need no rule, and a sentence can end only at a run that has a stop or a line break. Many of the
rest are numbers, which split as the others of their pattern did.
"""

import unicodedata
from functools import partial

import numpy as np

from auction_core._api.tokenizer import Tokenizer, may_end_a_sentence, sentence_starts
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.splitting import BUILT_IN, sentences_of
from auction_core._kernels.forms import with_zeros
from auction_core._kernels.scanning import Run, Tokens

_LONGEST_KEPT, _MOST_KEPT = 40, 8192


class Scan(Tokens):
    """The tokens that a tokeniser finds in some texts."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self._tokenizer, self._is_ours = tokenizer, type(tokenizer) in BUILT_IN
        if self._is_ours:
            known = tokenizer._runs
            self._rules = known, partial(_split, tokenizer, known), tokenizer._keeps_words

    def add(self, text: str) -> None:
        if not self._is_ours:
            return self._add_any(text)
        plain, offsets = self._tokenizer._plain(text)
        self.begin(text, offsets)
        if suspects := self.add_runs(plain, *self._rules):
            wraps = self._tokenizer._knows_the_web
            self.sentences.extend(sentence_starts(plain, self.tokens, self.starts, suspects, wraps))

    def corpus(self) -> Corpus:
        tokens = self.tokens
        if not all(map(str.isascii, self.texts)):
            tokens = [unicodedata.normalize("NFC", token) for token in tokens]
        sentences = documents = np.array([*self.sentences, len(tokens)], np.int64)
        if len(self.documents) < len(self.sentences):
            documents = np.array([*self.documents, len(tokens)], np.int64)
        return Corpus._of_edges(tokens, sentences, documents)

    def _add_any(self, text: str) -> None:
        self.begin(text, range(len(text)))
        if sentences := sentences_of(text, self._tokenizer):
            self.documents.append(len(self.tokens))
        for spans in sentences:
            self.sentences.append(len(self.tokens))
            self.tokens.extend([text[start:end] for start, end in spans])
            self.starts.extend([start for start, _ in spans])


def _split(tokenizer: Tokenizer, known: dict[str, Run], run: str) -> Run:
    pattern = with_zeros(run) if run.isascii() else run
    if pattern == run or tokenizer._heeds_digits(run) or tokenizer._heeds_digits(pattern):
        found = _by_rule(tokenizer, run)
    else:
        tokens, starts, suspect = known.get(pattern) or _split(tokenizer, known, pattern)
        own = [run[at : at + len(token)] for token, at in zip(tokens, starts, strict=True)]
        found = tuple(own), starts, suspect
    if len(known) >= _MOST_KEPT:
        known.clear()
    if len(run) <= _LONGEST_KEPT:
        known[run] = found
    return found


def _by_rule(tokenizer: Tokenizer, run: str) -> Run:
    spans = tokenizer._spans(run)
    tokens = tuple([run[start:end] for start, end in spans])
    stops = [at + 1 for at, token in enumerate(tokens) if may_end_a_sentence(token)]
    suspect = 0 if not run.isprintable() else stops[0] if stops else -1
    return tokens, tuple([start for start, _ in spans]), suspect
