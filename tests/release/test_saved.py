"""Files that a release saved must open, whole, in every later one."""

import json
import shutil

import numpy as np
import pytest
from release.saved_files import ENVIRONMENT, SAVED, WORDS, outputs

from auction_core import Auction, DataError, Model
from auction_core._plugins.registry import Registry
from auction_core._tasks.catalog import TASKS
from featurizers import AttributeDictionary

MODELS = sorted(SAVED.glob("*.model"))


def test_every_task_has_a_saved_model():
    assert {path.stem.split("-")[1] for path in MODELS} == set(TASKS)


def test_every_transform_is_in_a_saved_model():
    """Otherwise its arithmetic could change unseen."""
    saved = {kind for path in MODELS for kind in Model.load(path)._record.providers}
    ours = [entry for entry in Registry().entries() if entry.package.name == "feature-auction"]
    assert {entry.component.kind for entry in ours if entry.role == "transform"} <= saved


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_saved_model_gives_its_saved_outputs(path, monkeypatch):
    if "encoder" in path.stem:
        pytest.importorskip("transformers")
        pytest.importorskip("spacy")
        for name, value in ENVIRONMENT.items():
            monkeypatch.setenv(name, value)
    expected, model = json.loads(path.with_suffix(".json").read_text()), Model.load(path)
    labels, numbers = outputs(model, expected["data"])
    assert labels == expected["labels"]
    np.testing.assert_allclose(numbers, expected["numbers"], rtol=1e-4, atol=1e-5)
    assert (model.terms, len(model.ledger)) == (expected["terms"], expected["rounds"])
    assert f"{expected['rounds']:,} rounds" in model.summary()


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.dict")), ids=lambda path: path.stem)
def test_a_saved_dictionary_gives_its_saved_vectors(path):
    dictionary = AttributeDictionary.load(path)
    for bundle, vectors in json.loads(path.with_suffix(".json").read_text()).items():
        np.testing.assert_allclose(dictionary.vectors(WORDS, bundle=bundle), vectors, atol=2e-3)


def test_saved_counts_build_the_dictionary_that_their_text_does():
    from_counts = AttributeDictionary.build([SAVED / "3790481-small.counts"], rank=4)
    from_text = AttributeDictionary.build([SAVED / "3790481-small.txt"], rank=4)
    assert list(from_counts.words) == list(from_text.words)
    np.testing.assert_allclose(from_counts.vectors(WORDS), from_text.vectors(WORDS), atol=1e-4)


def test_a_saved_checkpoint_resumes_or_says_that_it_cannot(tmp_path):
    checkpoint = shutil.copy(SAVED / "3790481-table.checkpoint", tmp_path)
    try:
        resumed = Auction("table").fit(SAVED / "3790481-table.csv", checkpoint=checkpoint)
    except DataError as error:
        assert "cannot be replayed" in str(error)
    else:
        assert resumed.terms == Auction("table").fit(SAVED / "3790481-table.csv").terms
