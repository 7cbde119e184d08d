"""Sentences of tokens with optional tags, held flat so that whole-corpus work vectorises."""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Protocol, overload

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats import limits
from auction_core._formats.options import Scheme
from auction_core._formats.problems import Problems, quote
from auction_core._formats.text.schemes import OUTSIDE, Span, detect_scheme, stray_tags, to_spans
from auction_core._formats.text.spellings import UNLABELLED, in_one_case, respelt


class Origin(Protocol):
    """What a reader keeps of a file in order to write it back with predictions."""

    def render(
        self, corpus: "Corpus", tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str: ...


@dataclass(frozen=True)
class Sentence:
    tokens: list[str]
    tags: list[str] | None

    def __len__(self) -> int:
        return len(self.tokens)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tokens)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Corpus(Sequence[Sentence]):
    """A sequence of sentences. Make one with `read_conll` or `Corpus.from_sentences`.

    Attributes:
        tokens: Every token in order, with accents composed (NFC).
        sentence_starts: The offset in `tokens` of each sentence. No sentence is empty.
        document_starts: The same for documents, or None when the source marks none.
        tags: One for each token, or None. Other spellings, such as PER_B, become B-PER.
        scheme: The scheme of `tags`, or None.
        columns: The source's other columns by name, each with one value for each token.
        dropped: Gold spans that `tags` could not hold. A tagger has missed each of them.
        unlabelled: True for each token whose label is not known, or None if there is none. Its tag
            is O, or _ among plain labels, and is neither learnt nor scored.
    """

    tokens: list[str]
    sentence_starts: np.ndarray
    document_starts: np.ndarray | None = None
    tags: list[str] | None = None
    scheme: Scheme | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    dropped: Sequence[Span] = ()
    unlabelled: np.ndarray | None = None
    _origin: Origin | None = None
    _spaces: list[str] | None = None
    """What stands before each token, if the raw text is known."""
    _tokenizer: Tokenizer | None = None
    """What split the texts, if they did not come as tokens."""

    @classmethod
    def from_sentences(
        cls,
        sentences: Iterable[Iterable[str]],
        tags: Iterable[Iterable[str]] | None = None,
        *,
        documents: Iterable[Hashable] | None = None,
    ) -> "Corpus":
        """Build a corpus from lists of tokens and, for training or scoring, lists of tags.

        `documents` holds an id for each sentence, and a document is a run of equal ids.
        """
        problems = Problems("the data", "sentence index")
        words = _string_lists(sentences, "tokens", problems)
        labels = None if tags is None else _string_lists(tags, "tags", problems)
        ids = None if documents is None else list(documents)
        for name, values in (("lists of tags", labels), ("document ids", ids)):
            if values is not None and len(values) != len(words):
                raise DataError(f"there are {len(words)} sentences but {len(values)} {name}")
        for index, (left, right) in enumerate(zip(words, labels or words, strict=True)):
            if len(left) != len(right):
                problems.add(index, f"{len(left)} tokens but {len(right)} tags")
        problems.raise_any()
        starts = starts_of([len(sentence) for sentence in words])
        corpus = cls(
            tokens=list(chain.from_iterable(words)),
            sentence_starts=starts,
            document_starts=None if ids is None else starts[_run_starts(ids)],
            tags=None if labels is None else list(chain.from_iterable(labels)),
        )

        def sentence_of(token: int) -> np.integer:
            return np.searchsorted(starts, token, "right") - 1

        if labels is not None:
            check_lengths(corpus, problems, sentence_of)
        return checked(corpus, problems, sentence_of)

    def spans(self) -> list[Span]:
        """The labelled spans, in token offsets."""
        if self.tags is None:
            raise DataError("this corpus has no tags")
        spans = to_spans(self.tags, self.sentence_starts, self.scheme)
        unknown = self.unlabelled
        return spans if unknown is None else [span for span in spans if not unknown[span.start]]

    def documents(self) -> Iterator["Corpus"]:
        """Each document as a corpus. With no document marks, the whole corpus is the only one."""
        if self.document_starts is None:
            yield self
            return
        firsts = np.searchsorted(self.sentence_starts, self.document_starts).tolist()
        for first, stop in pairwise([*firsts, len(self)]):
            yield self[first:stop]

    def __len__(self) -> int:
        return len(self.sentence_starts)

    @overload
    def __getitem__(self, index: int) -> Sentence: ...
    @overload
    def __getitem__(self, index: slice) -> "Corpus": ...
    def __getitem__(self, index: int | slice) -> "Sentence | Corpus":
        if isinstance(index, slice):
            return self._take([self._extent(sentence) for sentence in range(len(self))[index]])
        extent = self._extent(range(len(self))[index])
        return Sentence(self.tokens[extent], None if self.tags is None else self.tags[extent])

    def __repr__(self) -> str:
        tags = "no tags" if self.tags is None else f"{self.scheme} tags"
        return f"<Corpus: {len(self):,} sentences, {len(self.tokens):,} tokens, {tags}>"

    @classmethod
    def _of_edges(cls, tokens: list[str], sentences: np.ndarray, documents: np.ndarray) -> "Corpus":
        """The edges are taken on trust."""
        made = object.__new__(cls)  # A frozen class is slow to set the fields that have defaults.
        vars(made).update(
            tokens=tokens,
            sentence_starts=sentences[:-1],
            document_starts=documents[:-1],
            columns={},
            edges=(sentences, documents),
        )
        return made

    @property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The edges of the sentences and of the documents. With no marks, these are the same."""
        # Not a cached_property, whose lock a fork could copy while another thread held it.
        if "edges" not in (kept := vars(self)):
            sentences, marks = _edges(self.sentence_starts, len(self.tokens)), self.document_starts
            documents = sentences if marks is None else _edges(marks, len(self.tokens))
            kept["edges"] = sentences, documents
        return kept["edges"]

    def _extent(self, sentence: int) -> slice:
        bounds = [*self.sentence_starts[sentence : sentence + 2].tolist(), len(self.tokens)]
        return slice(bounds[0], bounds[1])

    def _take(self, extents: list[slice]) -> "Corpus":
        def take(values: list[str]) -> list[str]:
            return list(chain.from_iterable(values[extent] for extent in extents))

        starts = starts_of([extent.stop - extent.start for extent in extents])
        documents = None
        if self.document_starts is not None:
            ids = np.searchsorted(self.document_starts, [e.start for e in extents], "right")
            documents = starts[_run_starts(ids.tolist())]
        masks = [] if self.unlabelled is None else [self.unlabelled[e] for e in extents]
        return Corpus(
            unlabelled=np.concatenate(masks) if any(mask.any() for mask in masks) else None,
            tokens=take(self.tokens),
            _spaces=self._spaces and take(self._spaces),
            sentence_starts=starts,
            document_starts=documents,
            tags=None if self.tags is None else take(self.tags),
            scheme=self.scheme,
            _tokenizer=self._tokenizer,
            columns={name: take(values) for name, values in self.columns.items()},
            dropped=[
                Span(span.start - extent.start + start, span.end - extent.start + start, span.label)
                for extent, start in zip(extents, starts.tolist(), strict=True)
                for span in self._dropped_in(extent)
            ],
        )

    def _dropped_in(self, extent: slice) -> Sequence[Span]:
        first, stop = (bisect_left(self.dropped, (edge,)) for edge in (extent.start, extent.stop))
        return self.dropped[first:stop]


def _edges(starts: np.ndarray, count: int) -> np.ndarray:
    """Compiled loops follow these unchecked, and a Corpus can be put together by hand."""
    edges = np.empty(len(starts) + 1, np.int64)
    edges[:-1], edges[-1] = starts, count
    if edges[0] or np.count_nonzero(edges[1:] <= edges[:-1]):
        raise DataError(
            "the starts of sentences and of documents must rise from 0, within the text"
        )
    return edges


def starts_of(lengths: Sequence[int]) -> np.ndarray:
    return np.cumsum([0, *lengths], dtype=np.int64)[:-1]


def _run_starts(ids: Sequence[Hashable]) -> list[int]:
    return [index for index in range(len(ids)) if index == 0 or ids[index] != ids[index - 1]]


def _string_lists(lists: Iterable[Iterable[str]], what: str, problems: Problems) -> list[list[str]]:
    if isinstance(lists, str) or not isinstance(lists, Iterable):
        raise DataError(f"expected a list of {what} for each sentence, not {quote(lists)}")
    result = []
    for index, values in enumerate(lists):
        listed = isinstance(values, Iterable) and not isinstance(values, str)
        result.append(list(values) if listed else [])
        if not result[-1] or not all(isinstance(value, str) and value for value in result[-1]):
            problems.add(index, f"expected a list of {what}, none empty, not {quote(values)}")
    return result


def check_lengths(
    corpus: Corpus, problems: Problems, line_of: Callable[[int], int | np.integer]
) -> None:
    """Among labelled tokens, one so long shows that the data was not split as was meant."""
    if max(map(len, corpus.tokens), default=0) > limits.TOKEN_CHARACTERS:
        cause = f"a token is longer than the limit of {limits.TOKEN_CHARACTERS:,} characters"
        for offset, token in enumerate(corpus.tokens):
            if len(token) > limits.TOKEN_CHARACTERS:
                problems.add(int(line_of(offset)), cause)
        problems.raise_any()


def checked(
    corpus: Corpus,
    problems: Problems,
    line_of: Callable[[int], int | np.integer],
    note: Callable[[str, str], None] = lambda *_: None,
) -> Corpus:
    """The last step of every reader: compose accents, settle the scheme, and apply the limits.

    `line_of` gives the place in the source of the token at an offset.
    """

    def report(values: list[str], causes: dict[str, str]) -> None:
        for offset, value in enumerate(values if causes else ()):
            if value in causes:
                problems.add(int(line_of(offset)), causes[value])

    tags, scheme, unlabelled = corpus.tags, None, None
    if tags is not None:
        tags = _composed(tags if corpus.scheme == "plain" else respelt(tags, note))
        if UNLABELLED in tags:
            unlabelled = np.array(tags, object) == UNLABELLED
            scheme = corpus.scheme or detect_scheme(list(filter(None, tags)))
            tags = [tag or ("_" if scheme == "plain" else OUTSIDE) for tag in tags]
        if scheme not in ("plain", "io"):
            scheme = corpus.scheme or detect_scheme(tags, corpus.sentence_starts)
        hint = "mend it, or choose with --set data.scheme=NAME or --set data.label=COLUMN"
        strays = stray_tags(tags, scheme)
        report(tags, {tag: f"{quote(tag)} is not a tag of {scheme}; {hint}" for tag in strays})
        tags = tags if scheme == "plain" else in_one_case(tags, note)
    problems.raise_any()
    if tags is not None and (classes := len(set(tags))) > limits.CLASSES:
        raise DataError(
            f"{problems.name} has {classes:,} different tags, over the limit of "
            f"{limits.CLASSES:,}; if these are not the tags, use --set data.label=COLUMN"
        )
    tokens = _composed(corpus.tokens)
    return replace(corpus, tokens=tokens, tags=tags, scheme=scheme, unlabelled=unlabelled)


def _composed(words: list[str]) -> list[str]:
    if unicodedata.is_normalized("NFC", "\n".join(words)):
        return words
    return [unicodedata.normalize("NFC", word) for word in words]
