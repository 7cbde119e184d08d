"""Gives a passage its tags from character spans, under the options `misaligned` and `offsets`."""

import warnings
from typing import NamedTuple

from auction_core._api.errors import AuctionWarning
from auction_core._formats.problems import FileProblems, quote
from auction_core._formats.text.alignment import Offsets, align, from_utf16, same_words
from auction_core._formats.text.passages import Passage
from auction_core._formats.text.schemes import Span, to_tags
from auction_core._formats.text.source import TaggedFile

_SETTLE = "mend it, or use --set data.misaligned=expand or =drop"
_UTF16_HINT = "counting in UTF-16 units mends this record: --set data.offsets=utf16"


class Mention(NamedTuple):
    """A span as the file gives it, with its words if it repeats them."""

    span: Span
    words: str | None = None
    has_gaps: bool = False


class Aligner:
    """Serves one file. `finish` reports what can be known only at its end."""

    def __init__(self, source: TaggedFile) -> None:
        self.source, self.options = source, source.options
        self._notices: list[str] = []
        self._settled: list[str] = []
        self._doubts: list[str] = []
        self._counts_characters = False

    def tag(
        self, passage: Passage, text: str, tokens: list[Offsets], mentions: list[Mention]
    ) -> None:
        spans = self._in_characters(passage, text, tokens, mentions)
        expand = self.options.misaligned == "expand"
        pairs = list(zip(spans, mentions, strict=True))
        broken = {span for span, mention in pairs if mention.has_gaps}
        alignment = align(text, tokens, spans, expand=expand, broken=broken)
        hint = None
        if (alignment.flaws or alignment.errors) and self.options.offsets != "utf16":
            other = align(text, tokens, from_utf16(text, spans), expand=expand, broken=broken)
            if len(other.flaws + other.errors) < len(alignment.flaws + alignment.errors):
                hint = _UTF16_HINT
        suffix = f"; {hint}" if hint else ""
        file = f"{passage.record.get('file')}: " if self.source.problems.unit == "file" else ""
        for error in alignment.errors:
            self.source.problem(passage.line, file + error + suffix)
        for flaw in alignment.flaws:
            if self.options.misaligned == "error":
                self.source.problem(passage.line, f"{file}{flaw}; {hint or _SETTLE}")
            else:
                self._settled.append(self._at(passage, file + flaw + suffix))
        for span, mention in pairs:
            if not _agrees(text, span, mention):
                held = quote(text[span.start : span.end])
                cause = f"the span of {quote(mention.words)} holds {held}; was the text edited?"
                self._notices.append(self._at(passage, file + cause))
        passage.tags = tags = to_tags(alignment.kept, len(tokens))
        passage.dropped = alignment.dropped
        # A sentence break inside a gold span would cut it in two.
        passage.sentence_starts = [s for s in passage.sentence_starts if tags[s][0] != "I"]

    def _in_characters(
        self, passage: Passage, text: str, tokens: list[Offsets], mentions: list[Mention]
    ) -> list[Span]:
        """The units differ after an emoji or a rare Han character. A span's words tell which."""
        spans = [mention.span for mention in mentions]
        if passage.offsets is None or self.options.offsets == "characters" or text.isascii():
            return spans
        converted = from_utf16(text, spans)
        if self.options.offsets == "utf16" or converted == spans:
            return converted
        agreeing = [
            all(_agrees(text, *pair) for pair in zip(reading, mentions, strict=True))
            for reading in (spans, converted)
        ]
        if agreeing == [False, True]:
            self.source.note("offsets", "UTF-16 units, as the spans' own words show")
            return converted
        ours, theirs = (align(text, tokens, each, expand=False) for each in (spans, converted))
        if not (ours.flaws or ours.errors):
            if theirs.flaws or theirs.errors or not agreeing[1]:
                self._counts_characters = True
            elif ours.kept != theirs.kept:
                a, b = next(
                    pair for pair in zip(spans, converted, strict=True) if pair[0] != pair[1]
                )
                cause = (
                    f"the {a.label} span is read as {quote(text[a.start : a.end])}, but in UTF-16 "
                    f"units it is {quote(text[b.start : b.end])}; say which with "
                    "--set data.offsets=characters or =utf16"
                )
                self._doubts.append(self._at(passage, cause))
        return spans

    def certain_spans(self, text: str, mentions: list[Mention]) -> list[Span]:
        """In characters, those spans whose unit is in no doubt and that hold their own words."""
        spans, unit = [mention.span for mention in mentions], self.options.offsets
        converted = spans if unit == "characters" or text.isascii() else from_utf16(text, spans)
        found = []
        for span, other, mention in zip(spans, converted, mentions, strict=True):
            readings = {other} if unit else {span, other}
            agreeing = [reading for reading in readings if _agrees(text, reading, mention)]
            found += agreeing if len(agreeing) == 1 else []
        return found

    def finish(self) -> None:
        self.source.problems.raise_any()
        if self._doubts and not self._counts_characters:
            raise FileProblems(self._doubts)
        notices = self._notices
        if self._settled:
            note = f"data.misaligned={self.options.misaligned} settled these spans"
            notices += [f"{note}; one that was dropped still counts as a miss", *self._settled]
        if notices:
            warnings.warn(AuctionWarning(FileProblems(notices)), stacklevel=2)

    def _at(self, passage: Passage, cause: str) -> str:
        return f"{self.source.name}, {self.source.problems.unit} {passage.line}: {cause}"


def _agrees(text: str, span: Span, mention: Mention) -> bool:
    unknown = not mention.words or mention.has_gaps
    return unknown or same_words(text[span.start : span.end], mention.words or "")
