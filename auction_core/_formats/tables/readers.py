"""The built-in formats of tables. Each imports its library only when it reads."""

import re
from typing import Any, ClassVar

from auction_core._api.reader import Reader
from auction_core._formats.jsonlines import looks_like_json
from auction_core._formats.opening import format_suffix, open_binary
from auction_core._formats.tables import folders, packages, parquet, records
from auction_core._formats.tables.delimited import read_delimited
from auction_core._formats.tables.grid import CellGrid


class Csv(Reader):
    """Fields between commas, semicolons, tabs or bars."""

    kind = "csv"
    suffixes: ClassVar[tuple[str, ...]] = (".csv",)

    def table(self, source: Any) -> CellGrid:
        return read_delimited(source, self.kind)


class Tsv(Csv):
    """Fields between tabs, with or without quotes."""

    kind = "tsv"
    suffixes = (".tsv", ".tab")


class TextLines(Csv):
    """Plain text, with a document on each line."""

    kind = "text"
    suffixes = ()


class JsonLines(Reader):
    """A JSON object on each line, or an array of them."""

    kind = "jsonl"
    suffixes = (".jsonl", ".ndjson", ".json")

    def recognizes(self, source: Any) -> bool:
        named = format_suffix(source.path) in (*Csv.suffixes, *Tsv.suffixes)
        return not named and looks_like_json(next(filter(None, source.head()), ""))

    def table(self, source: Any) -> CellGrid:
        return records.read_json_rows(source)


class FastText(Reader):
    """A text on each line, with each of its labels as `__label__name`."""

    kind = "fasttext"

    def recognizes(self, source: Any) -> bool:
        first, *rest = [line for _, line in records.unquoted(source.head()) if line.strip()] or [""]
        labelled = sum(bool(records.FASTTEXT_LABEL.search(line)) for line in rest)
        is_header = "text" in re.split(r"[\t,;]", first.lower().replace('"', ""))
        is_table = is_header or format_suffix(source.path) in (*Csv.suffixes, *Tsv.suffixes)
        found = records.FASTTEXT_LABEL.search(first) or (2 * labelled > len(rest) and not is_table)
        return bool(found) and not looks_like_json(first)

    def table(self, source: Any) -> Any:
        return records.read_fasttext(source)


class Parquet(Reader):
    """Apache Parquet: one file, or a folder of parts whose names may hold columns."""

    kind = "parquet"
    suffixes = parquet.SUFFIXES

    def recognizes(self, source: Any) -> bool:
        if source.path.is_file():  # pandas' own examples are named df.parquet.gzip.
            with open_binary(source.path) as stream:
                return stream.read(5) == b"PAR1\x15"
        parts = parquet.parts_of(source.path) if source.path.is_dir() else []
        return bool(parts) and all(part.suffix.lower() in self.suffixes for part in parts)

    def table(self, source: Any) -> CellGrid:
        return parquet.stored_in(source).whole()


class Xlsx(Reader):
    """A worksheet of an Excel workbook."""

    kind = "xlsx"
    suffixes = (".xlsx", ".xlsm")

    def table(self, source: Any) -> CellGrid:
        from auction_core._formats.tables.xlsx import read_xlsx

        return read_xlsx(source)


class Folder(Reader):
    """A text in each file, and a folder for each class."""

    kind = "folder"

    def table(self, source: Any) -> CellGrid:
        return folders.read_folder(source.path, source.options)


class Arff(Reader):
    """The format of Weka and OpenML, dense or sparse."""

    kind = "arff"
    suffixes = (".arff",)

    def recognizes(self, source: Any) -> bool:
        lines = (line.strip().lower() for line in source.head())
        return next((line for line in lines if line[:1] not in "%"), "").startswith("@relation")

    def table(self, source: Any) -> CellGrid:
        return packages.read_arff(source)


class Stata(Reader):
    """A Stata data set, with its value labels."""

    kind = "stata"
    suffixes = (".dta",)

    def table(self, source: Any) -> CellGrid:
        return packages.read_stata(source)


class Spss(Reader):
    """An SPSS data set, with its value labels. It needs the extra `readstat`."""

    kind = "spss"
    suffixes = (".sav", ".zsav", ".por")

    def table(self, source: Any) -> CellGrid:
        portable = format_suffix(source.path) == ".por"
        return packages.read_with_readstat(source, "read_por" if portable else "read_sav")


class Sas(Reader):
    """A SAS data set or transport file. It needs the extra `readstat`."""

    kind = "sas"
    suffixes = (".sas7bdat", ".xpt")

    def table(self, source: Any) -> CellGrid:
        transport = format_suffix(source.path) == ".xpt"
        return packages.read_with_readstat(source, "read_xport" if transport else "read_sas7bdat")


TABLE_READERS = (
    Csv,
    Tsv,
    TextLines,
    JsonLines,
    FastText,
    Parquet,
    Xlsx,
    Folder,
    Arff,
    Stata,
    Spss,
    Sas,
)
