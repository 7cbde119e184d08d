"""The real limits, in a child process with a cap on its memory and its processor time."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from auction_core._formats import limits
from auction_core._formats.tables.reading import as_columns
from auction_core._formats.tables.writing import write_table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

CHILD = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from auction_core import DataError
from auction_core.files import read_archive
from auction_core.text import read_conll
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.reading import read_table

def outcome(path):
    try:
        if path.endswith(".model"):
            return str(read_archive(path, kind="model", version=1))
        if "table" in path:
            return str(list(read_table(path, GridOptions())))
        return repr(read_conll(path))
    except DataError as error:
        return str(error)

print(json.dumps([outcome(path) for path in sys.argv[1:]]))
"""


def outcomes(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    child = subprocess.run(
        [sys.executable, "-c", CHILD, *files],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"},
        capture_output=True,
        check=False,
    )
    assert child.returncode == 0, child.stderr.decode()
    return dict(zip(files, json.loads(child.stdout), strict=True))


def zip_that_claims(size):
    header = {"format": "feature-auction", "kind": "model", "version": 1}
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("meta.json", "{}")
        archive.getinfo("meta.json").file_size = size
    return out.getvalue()


def archive_with_an_array_that_claims(shape):
    header = {"format": "feature-auction", "kind": "model", "version": 1}
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("meta.json", "{}")
        with archive.open("arrays/a.npy", "w") as member:
            fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(member, fields)
    return out.getvalue()


def workbook_with_far_cells(folder):
    write_table(as_columns({"a": [1]}), {}, folder / "small.xlsx")
    with zipfile.ZipFile(folder / "small.xlsx") as small:
        members = {name: small.read(name) for name in small.namelist()}
    far = b'<row r="1000000"><c r="XFD1000000"><v>1</v></c></row></sheetData>'
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(b"</sheetData>", far))
    return out.getvalue()


def test_each_limit_refuses_within_the_caps(tmp_path):
    files = {
        "line.txt.gz": gzip.compress(b"a" * 2**20) * 4_000,
        "token.conll": "a" * 10**7 + " O\n",
        "fields.conll": "a " * 10**7,
        "classes.conll": "".join(f"a T{n}\n" for n in range(10**5)),
        "nesting.jsonl": '{"a":' + "[" * 10**7,
        "table-columns.csv": "a," * 10**7,
        "table-keys.jsonl": "".join(f'{{"k{n}": 1}}\n' for n in range(10**4)),
        "table-cells.xlsx": workbook_with_far_cells(tmp_path),
        "table-unpacked.xlsx": zip_that_claims(2**40),
        "unpacked.model": zip_that_claims(2**40),
        "json.model": zip_that_claims(limits.ARCHIVE_JSON_BYTES + 1),
    }
    found = outcomes(tmp_path, files)
    assert {name: message for name, message in found.items() if "limit" not in message} == {}


def test_a_sentence_of_a_million_tokens(tmp_path):
    tags = ["B-X", *["I-X"] * 999_999]
    files = {
        "a.conll": "".join(f"a {tag}\n" for tag in tags),
        "lists.jsonl": json.dumps({"tokens": ["a"] * 10**6, "tags": tags}),
    }
    expected = "<Corpus: 1 sentences, 1,000,000 tokens, iob2 tags>"
    assert set(outcomes(tmp_path, files).values()) == {expected}


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    stated = manual.partition("## Limits")[2]
    values = [value for name, value in vars(limits).items() if name.isupper()]
    assert [value for value in values if f"| {value:,} |" not in stated] == []


def test_a_claimed_shape_and_endless_problems_are_refused_within_the_caps(tmp_path):
    files = {
        "shape.model": archive_with_an_array_that_claims((10**6, 10**6)),
        "problems.jsonl": '{"a":\n' * 10**6,
    }
    found = outcomes(tmp_path, files)
    assert "does not hold the shape (1000000, 1000000)" in found["shape.model"]
    assert f"and {limits.PROBLEMS - 19:,} more" in found["problems.jsonl"]
