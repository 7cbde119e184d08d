"""A model whose arrays disagree, or hold what is no number, is refused as it is loaded."""

import json

import numpy as np
import pytest
from release.saved_files import SAVED

from auction_core import Auction, DataError, Model
from auction_core._api.component import encode
from auction_core._model import steps
from auction_core.files import read_archive, write_archive
from auction_core.transforms import OneHot, Split

NAMES = ["1-cloze", "1-documents-gaussian", "1-table-panel", "2-multilabel"]
NAMES += ["2-table-boosted", "2-table-ordinal", "2-tagging-compact"]


def spoilt(array):
    if len(array) > 1 and array.dtype != bool:
        yield array[:-1]
    if array.dtype.kind == "f":
        yield np.where(np.arange(array.size).reshape(array.shape), array, np.nan).astype(
            array.dtype
        )
    elif array.dtype.kind == "i" and array.itemsize > 1:
        yield np.full_like(array, -(2**30))


def opened(name):
    meta, arrays, version = read_archive(SAVED / f"{name}.model", kind="model", version=3)
    steps.unpack(arrays, meta.pop("steps", {}))
    return meta, arrays, version


@pytest.mark.parametrize("name", NAMES)
def test_each_array_that_predicts_is_checked(name, tmp_path):
    meta, arrays, version = opened(name)
    record, path, passed = Model.load(SAVED / f"{name}.model")._record, tmp_path / "m", []
    used = [meta["recipes"], meta["terms"], meta["intercept"], meta["background"]]
    used = json.dumps([*used, encode(record.chain), encode(record.next_word)])
    for key in (key for key in arrays if key in used):
        for array in spoilt(arrays[key]):
            own = dict(arrays)
            changed = json.loads(json.dumps(meta).replace(key, encode(array, own)["$array"]))
            write_archive(path, kind="model", version=version, meta=changed, arrays=own)
            try:
                Model.load(path)
            except DataError as error:
                assert "is damaged" in str(error)
            else:
                passed.append((used[used.index(key) - 30 : used.index(key)], array.shape))
    assert passed == []


def test_an_array_that_was_changed_in_place_is_noticed(tmp_path):
    meta, arrays, version = opened("2-table-poisson")
    arrays[meta["intercept"]["$array"]] += 1
    write_archive(tmp_path / "m", kind="model", version=version, meta=meta, arrays=arrays)
    with pytest.raises(DataError, match="has been changed"):
        Model.load(tmp_path / "m")


def test_a_formula_with_an_unknown_step_is_refused(tmp_path):
    x = np.arange(60.0) % 7
    auction = Auction({"task": "table", "auction": {"confirm": False}}, rules={"wave": "sin(x)"})
    auction.fit({"x": x, "y": np.sin(x) + np.arange(60) % 2 / 99}).save(path := tmp_path / "m")
    meta, arrays, version = read_archive(path, kind="model", version=3)
    meta = json.loads(json.dumps(meta).replace('"sin"', '"sine"'))
    write_archive(path, kind="model", version=version, meta=meta, arrays=arrays)
    with pytest.raises(DataError, match="is damaged"):
        Model.load(path)


def test_a_split_makes_no_index_outside_its_block():
    block = OneHot(levels=("a",)).apply(np.array(["a"], object))
    with pytest.raises(ValueError, match="0 or 1"):
        Split().apply(block, np.array([2]))
