import io
import json
import pickle
import zipfile

import numpy as np
import pytest

from auction_core import DataError
from auction_core._formats import limits
from auction_core.files import read_archive, write_archive

META = {"z": [1, 2.5, None], "a": "é"}
ARRAYS = {
    "weights": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "parts/words": np.array(["a", "bé"]),
    "scalar": np.array(3),
    "empty": np.zeros((0, 4)),
}


@pytest.fixture
def saved(tmp_path):
    write_archive(path := tmp_path / "a.model", kind="model", version=2, meta=META, arrays=ARRAYS)
    return path


def load(path):
    return read_archive(path, kind="model", version=2)


def assert_intact(meta, arrays, version):
    assert (list(meta.items()), version) == (list(META.items()), 2)
    assert arrays.keys() == ARRAYS.keys()
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


def with_member(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in (members | {name: content}).items():
            archive.writestr(member, data)
    return path


def npy(descr, shape, data=b""):
    out = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(out, header)
    return out.getvalue() + data


def test_round_trip(saved):
    assert_intact(*load(saved))
    assert read_archive(saved, kind="model", version=5)[2] == 2


def test_numpy_and_json_read_the_members(saved):
    with np.load(saved) as archive:
        np.testing.assert_array_equal(archive["arrays/weights"], [[0, 3], [1, 4], [2, 5]])
        assert json.loads(archive["meta.json"]) == META


def test_the_bytes_depend_on_the_content_alone(saved, tmp_path):
    arrays = {name: array.copy() for name, array in reversed(ARRAYS.items())}
    write_archive(tmp_path / "b", kind="model", version=2, meta=META, arrays=arrays)
    assert (tmp_path / "b").read_bytes() == saved.read_bytes()
    with zipfile.ZipFile(saved) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


def test_the_wrong_file_is_named_in_one_sentence(saved, write):
    with pytest.raises(DataError, match="is a model file, not a dictionary file"):
        read_archive(saved, kind="dictionary", version=2)
    with pytest.raises(DataError, match=r"newer model format 2 .* up to 1"):
        read_archive(saved, kind="model", version=1)
    with pytest.raises(DataError, match="is not a model file"):
        load(write("a.csv", "a,b\n1,2\n"))


def test_every_truncation_is_reported(saved):
    data = saved.read_bytes()
    for size in range(0, len(data), 7):
        saved.write_bytes(data[:size])
        with pytest.raises(DataError, match="truncated"):
            load(saved)


def test_a_changed_byte_is_reported_or_harmless(saved):
    data, random = saved.read_bytes(), np.random.default_rng(0)
    for position in range(len(data)):
        damaged = bytearray(data)
        damaged[position] ^= int(random.integers(1, 256))
        saved.write_bytes(damaged)
        try:
            loaded = load(saved)
        except DataError:
            continue
        assert_intact(*loaded)


@pytest.mark.parametrize(
    ("member", "content", "cause"),
    [
        ("arrays/scalar.npy", npy("|O", (1,), pickle.dumps([1])), "neither numbers nor strings"),
        ("arrays/scalar.npy", npy("<U0", (10**15,)), "neither numbers nor strings"),
        ("arrays/scalar.npy", npy("<f8", (10**6, 10**6)), "does not hold the shape"),
        ("arrays/scalar.npy", npy("|u1", (1,) * 9, b"x"), "limit of 8 dimensions"),
        ("meta.json", "[" * 100_000, "nested deeper than the limit"),
        ("meta.json", "[]", "not a JSON object"),
    ],
    ids=["pickle", "no width", "shape", "dimensions", "nesting", "list"],
)
def test_bad_members(saved, member, content, cause):
    with pytest.raises(DataError, match=cause):
        load(with_member(saved, member, content))


def test_unpacked_size_limit(saved, monkeypatch):
    with_member(saved, "arrays/scalar.npy", npy("|u1", (10**6,), bytes(10**6)))
    assert load(saved)[1]["scalar"].size == 10**6
    monkeypatch.setattr(limits, "ARCHIVE_GROWTH_BYTES", 10**5)
    with pytest.raises(DataError, match="would unpack to"):
        load(saved)


def test_objects_are_never_pickled(saved):
    with pytest.raises(ValueError, match="allow_pickle"):
        write_archive(saved, kind="model", version=2, meta={}, arrays={"a": np.array([{}])})
    assert_intact(*load(saved))
