"""The built-in formats of tables. Each imports its library only when it reads."""

from typing import Any, ClassVar

from auction_core._api.reader import Reader
from auction_core._formats.jsonlines import looks_like_json
from auction_core._formats.opening import format_suffix
from auction_core._formats.tables import sources
from auction_core._formats.tables.delimited import read_delimited
from auction_core._formats.tables.grid import Grid


class Csv(Reader):
    """Fields between commas, semicolons, tabs or bars."""

    kind = "csv"
    suffixes: ClassVar[tuple[str, ...]] = (".csv",)

    def table(self, source: Any) -> Grid:
        return read_delimited(source, source.options, self.kind, source.expected)


class Tsv(Csv):
    """Fields between tabs, with or without quotes."""

    kind = "tsv"
    suffixes = (".tsv", ".tab")


class Text(Csv):
    """Plain text, with a document on each line."""

    kind = "text"
    suffixes = ()


class JsonLines(Reader):
    """A JSON object on each line."""

    kind = "jsonl"
    suffixes = (".jsonl", ".ndjson", ".json")

    def recognizes(self, source: Any) -> bool:
        named = format_suffix(source.path) in (*Csv.suffixes, *Tsv.suffixes)
        return not named and looks_like_json(next(filter(None, source.head()), ""))

    def table(self, source: Any) -> Grid:
        return sources.read_json_rows(source)


class Parquet(Reader):
    """Apache Parquet."""

    kind = "parquet"
    suffixes = (".parquet", ".pq")

    def table(self, source: Any) -> Grid:
        return sources.read_parquet(source.path, source.options)


class Xlsx(Reader):
    """A worksheet of an Excel workbook."""

    kind = "xlsx"
    suffixes = (".xlsx", ".xlsm")

    def table(self, source: Any) -> Grid:
        return sources.read_xlsx(source.path, source.options)


class Folder(Reader):
    """A text in each file, and a folder for each class."""

    kind = "folder"

    def table(self, source: Any) -> Grid:
        return sources.read_folder(source.path, source.options)


TABLE_READERS = (Csv, Tsv, Text, JsonLines, Parquet, Xlsx, Folder)
