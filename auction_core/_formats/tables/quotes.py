"""Cuts delimited text between rows, and checks its quotes, which pyarrow does not."""

import re
from collections.abc import Iterator

from auction_core._formats import limits
from auction_core._formats.opening import count_lines, split_lines
from auction_core._formats.source import DataFile

LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)")
_QUOTED = r'"(?:[^"]++|"")*+"'
_ESCAPED = r'"(?:[^"\\]++|\\[\s\S]|"")*+"'
_ESCAPE = re.compile(r'\\(["\\])')
_UNCLOSED = re.compile(r' *"(?:(?:[^"]++|"")*+|(?:[^"\\]++|\\[\s\S])*+)\Z')
_CLOSING = re.compile(rf'(?:[^"]++|"")*+"{LINE.pattern}')
_TABS = re.compile(rf'(?:(?:{_QUOTED}|[^"\t\r\n]*+)[\t\r\n])*+')
_TABS_ON_ONE_LINE = re.compile(r'(?:(?:"[^"\r\n]*+"|[^"\t\r\n]*+)[\t\r\n])*+')
_SPARE_SPACES = re.compile(rf"(?<![^ \r\n])({_QUOTED})|(?<![^ \r\n]) +")


class RowBlocks:
    """Cuts a file's text into blocks of whole rows, quoted as RFC 4180 has it."""

    def __init__(self, source: DataFile, text: Iterator[str], delimiter: str) -> None:
        self._source, self._text, self._delimiter = source, text, delimiter
        self._spare = ""
        stated = source.options.quoting
        self.enclose: bool | None = True if stated is None and delimiter != "\t" else stated
        """Whether quotes enclose fields. Between tabs, the first block with a quote decides."""
        ends = re.escape(delimiter) + r"\r\n"
        self._sound = re.compile(rf'(?:(?:{_QUOTED}|(?! *")[^{ends}]*+)[{ends}])*+')
        self._odd = re.compile(rf" *(?:({_QUOTED})|({_ESCAPED}))(?=[{ends}])")
        self._bare = re.compile(rf"[^{ends}]*")

    def take(self, size: int, line: int) -> str:
        """The rows that start at `line`, to about `size` characters. At the end there are none."""
        taken = []
        while size > 0 and (text := self._next()):
            taken.append(text)
            size -= len(text)
            self._check_width(taken, line)
        block = "".join(taken)
        if self.enclose is None and '"' in block:
            block = self._closed(block)
            self.enclose = _tabs_are_quoted(block)
        if self.enclose and '"' in block:
            block = self._mended(block, line)
        aligned = self.enclose and self._delimiter == " "
        return _SPARE_SPACES.sub(r"\1", block) if aligned else block

    def _check_width(self, taken: list[str], first: int) -> None:
        limit = limits.TABLE_COLUMNS
        for at, line in enumerate(split_lines(taken[-1]) if len(taken[-1]) >= limit else ()):
            if line.count(self._delimiter) >= limit:
                number = first + sum(map(count_lines, taken[:-1])) + at
                self._source.problem(number, f"the row is over the limit of {limit:,} columns")
                self._source.problems.raise_any()

    def _closed(self, block: str) -> str:
        at = 0
        while _UNCLOSED.match(block, at := _end(_TABS, block, at)) and (more := self._to_a_quote()):
            block += more
        return block

    def _mended(self, block: str, line: int) -> str:
        """A field may start with spaces, or have a backslash before each of its own quotes."""
        done, at = [], 0
        while (end := _end(self._sound, block, at)) < len(block):
            done.append(block[at:end])
            line += count_lines(done[-1])
            if odd := self._odd.match(block, end):
                field, at = odd[1] or _ESCAPE.sub(_unescaped, odd[2]), odd.end()
                if odd[2]:
                    self._source.note("quotes", "escaped with a backslash")
            elif _UNCLOSED.match(block, end) and (more := self._to_a_quote()):
                field, block, at = "", block[end:] + more, 0
            else:
                self._source.problem(
                    line,
                    "a quote in this row is not closed at the end of its field; double the quotes "
                    "inside a field, or use --set data.quoting=false if they are just text",
                )
                field, at = "?", _end(self._bare, block, end + 1)
            done.append(field)
            line += count_lines(field)
        return "".join([*done, block[at:]])

    def _to_a_quote(self) -> str:
        """The next lines, as far as one that may close a field."""
        taken, size = list[str](), 0
        while size <= limits.LINE_CHARACTERS and (text := self._next()):
            if closing := _CLOSING.match(text):
                self._spare = text[closing.end() :]
                return "".join([*taken, closing[0]])
            taken.append(text)
            size += len(text)
        return "".join(taken)

    def _next(self) -> str:
        text, self._spare = self._spare or next(self._text, ""), ""
        return text


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.end() if (match := pattern.match(text, start)) else start


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"


def _tabs_are_quoted(block: str) -> bool:
    """Most TSV files have no quoting, but those from spreadsheets and pandas do.

    Quotes count only if every one is where a CSV writer would put it. They span lines only if
    some are doubled or the lines are not whole rows, so two stray quotes never swallow a row.
    """
    if not _TABS.fullmatch(block):
        return False
    if '""' in block or _TABS_ON_ONE_LINE.fullmatch(block):
        return True
    lines = LINE.findall(block)[max(count_lines(block.partition('"')[0]) - 1, 0) :]
    return len({line.count("\t") for line in lines if line.strip()}) > 1
