import bz2
import codecs
import gzip
import io
import lzma
import sys

import pytest

from auction_core import ConfigError, DataError
from auction_core._formats import limits, opening
from auction_core.files import read_lines

LINES = ["José\u2028😀", "", "a\u00a0b\x0cc"]
TEXT = "\n".join(LINES) + "\n"
SAVED = {
    "clean.txt": TEXT.encode(),
    "bom.txt": TEXT.encode("utf-8-sig"),
    "crlf.txt": TEXT.replace("\n", "\r\n").encode(),
    "cr.txt": TEXT.replace("\n", "\r").encode(),
    "utf16le.txt": codecs.BOM_UTF16_LE + TEXT.replace("\n", "\r\n").encode("utf-16-le"),
    "utf16be.txt": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "utf32.txt": TEXT.encode("utf-32"),
    "unended.txt": TEXT[:-1].encode(),
    "joined.txt": b"".join((line + "\n").encode("utf-8-sig") for line in LINES),
    "a.txt.gz": gzip.compress(TEXT.encode()),
    "a.txt.BZ2": bz2.compress(TEXT.encode()),
    "a.txt.xz": lzma.compress(TEXT.encode("utf-16")),
}


@pytest.mark.parametrize("block", [5, 1 << 18])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_lines(write, monkeypatch, name, block):
    monkeypatch.setattr(opening, "_BLOCK_BYTES", block)
    assert list(read_lines(write(name, SAVED[name]))) == LINES


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["utf16le.txt"])))
    assert list(read_lines("-")) == LINES


def test_legacy_bytes_need_their_encoding(write):
    path = write("a.txt", b"one\r\n" * 100_000 + "café €\n".encode("cp1252"))
    with pytest.raises(DataError, match=r"a\.txt, line 100001: byte 0xe9.*--encoding"):
        list(read_lines(path))
    assert list(read_lines(path, encoding="cp1252"))[-1] == "café €"


def test_a_byte_order_mark_outranks_the_option(write):
    assert list(read_lines(write("a.txt", SAVED["bom.txt"]), encoding="latin-1")) == LINES


def test_utf16_with_no_mark_is_not_read_as_utf8(write):
    path = write("a.txt", "word O\n".encode("utf-16-le"))
    with pytest.raises(DataError, match="--encoding utf-16-le"):
        list(read_lines(path))
    assert list(read_lines(path, encoding="utf-16-le")) == ["word O"]


@pytest.mark.parametrize("encoding", ["utf-9", "base64"])
def test_unknown_encoding(encoding):
    with pytest.raises(ConfigError, match="unknown encoding"):
        read_lines("a.txt", encoding=encoding)


@pytest.mark.parametrize("name", ["a.txt.gz", "a.txt.BZ2", "a.txt.xz"])
def test_truncated_compression(write, name):
    with pytest.raises(DataError, match="truncated or damaged"):
        list(read_lines(write(name, SAVED[name][:-9])))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match=r"cannot read .*absent\.txt"):
        list(read_lines(tmp_path / "absent.txt"))


def test_line_limit_is_exact(write, monkeypatch):
    monkeypatch.setattr(opening, "_BLOCK_BYTES", 8)
    monkeypatch.setattr(opening, "_START_BYTES", 8)
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 20)
    lines = read_lines(write("a.txt", "x" * 20 + "\n" + "y" * 21 + "\n"))
    assert next(lines) == "x" * 20
    with pytest.raises(DataError, match=r"line 2: .* limit of 20 characters"):
        next(lines)
