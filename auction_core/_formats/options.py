"""Every option that settles how a data file is read."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.opening import check_encoding

Scheme = Literal["io", "iob1", "iob2", "iobes", "bilou", "plain"]
Format = Literal["columns", "conllu", "jsonl", "text", "csv", "tsv", "parquet", "xlsx"]
Kind = Literal["number", "text", "date"]

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def delimiter_name(delimiter: str) -> str:
    return next((name for name, known in _DELIMITER_NAMES.items() if known == delimiter), delimiter)


class FileOptions(BaseModel):
    """How to read any data file. Whatever is left unset is detected."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    encoding: str | None = Field(
        default=None, description="Text encoding, when it is not UTF-8 and has no byte-order mark."
    )
    format: Format | str | None = Field(
        default=None,
        description="The kind of a reader, when neither the name nor the content shows the format.",
    )
    delimiter: str | None = Field(
        default=None,
        description="What separates fields: one character, or a name such as `tab` or `space`.",
    )
    quoting: bool | None = Field(default=None, description="Whether double quotes enclose fields.")

    _readers: tuple[type, ...] = ()
    """The Reader classes that were passed as `plugins=[...]`."""
    _tokenizer: Tokenizer | None = None
    """That of the config or the model. None is the default of a config."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        return encoding and check_encoding(encoding)

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is None:
            return None
        delimiter = _DELIMITER_NAMES.get(delimiter, delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise ValueError("give one character other than a quote, or `tab` or `space`")
        return delimiter


class TagOptions(FileOptions):
    """How to read text that is tagged, or is to be."""

    scheme: Scheme | None = Field(
        default=None, description="Tag scheme; `plain` is for labels that are not spans."
    )
    word: int | None = Field(
        default=None, ge=1, description="The column of a column file with the words, from 1."
    )
    label: str | None = Field(
        default=None,
        description="Where the tags are: a column number from 1, a CoNLL-U column or key of MISC, "
        "or a JSON key.",
    )
    prefer: Literal["spans", "labels"] | None = Field(
        default=None,
        description="Which tags to take from a file that has both entities and plain labels.",
    )
    tag_names: tuple[str, ...] | None = Field(
        default=None, description="The tags that the integers 0, 1, ... stand for in token lists."
    )
    misaligned: Literal["error", "expand", "drop"] = Field(
        default="error",
        description="What to do with a span that is off a token's edge or overlaps another.",
    )
    offsets: Literal["characters", "utf16"] | None = Field(
        default=None, description="The unit of span offsets; JavaScript tools use utf16."
    )
    document: Literal["line", "paragraph", "file"] = Field(
        default="line", description="What makes one document of raw text."
    )
    output: Literal["same", "conlleval"] = Field(
        default="same", description="What `predict` writes: the input's layout, or conlleval's."
    )


class GridOptions(FileOptions):
    """How to read a table."""

    header: int | None = Field(
        default=None, ge=0, description="The line with a table's column names, or 0 for none."
    )
    sheet: str | None = Field(default=None, description="The worksheet of an xlsx file.")
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark of numbers."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year in dates such as 01/02/2024."
    )
    first_year: int | None = Field(
        default=None, ge=1, le=9900, description="The earliest year that two digits can stand for."
    )
    missing: tuple[str, ...] = Field(
        default=(), description="More spellings of a missing value, in any column."
    )
    kinds: dict[str, Kind] = Field(
        default={}, description="Columns to read as `number`, `text` or `date`, by name."
    )


class AnyOptions(TagOptions, GridOptions):
    """How to read a file that may turn out to be either."""
