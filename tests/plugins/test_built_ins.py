"""Every registered expert, featurizer and bidder passes the conformance checks."""

from pathlib import Path

import pytest

from auction_core._plugins.registry import Registry
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.testing import check_component
from featurizers import AttributeDictionary

SAVED = Path(__file__).parents[1] / "release" / "saved"
GROUPS = {
    "inputs": {"use": "columns"},
    "words": {"use": "indicators"},
    "counts": {"use": "bag"},
}
# What a required option is set to, unless OPTIONS says otherwise.
REQUIRED = {"group": "inputs", "groups": ["inputs"]}
OPTIONS = {
    "lags": {"time": "time", "unit": "unit"},
    "naive_bayes": {"group": "counts"},
    "neighbors": {"coordinates": ["amount", "balance"], "time": "unit"},
    "ngrams": {"group": "words"},
    "spans": {"spans": [[-2, -1], [1, 3]]},
}
ENTRIES = [
    entry
    for entry in Registry().entries()
    if entry.role in ("expert", "featurizer", "bidder") and entry.package.name == "feature-auction"
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "places.txt").write_text("Paris\nAcme Corp\n")
    sentences = [sentence.tokens for sentence in generated_corpus(100, seed=0)]
    AttributeDictionary.build(sentences, rank=8).save(folder / "small.dict")
    return {"files": [folder / "places.txt"], "dictionary": folder / "small.dict"}


def test_every_role_is_covered():
    assert {entry.role for entry in ENTRIES} == {"expert", "featurizer", "bidder"}


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda e: f"{e.role}-{e.component.kind}")
def test_conforms(entry, files, request):
    fields = entry.component.model_fields
    options = {k: v for k, v in REQUIRED.items() if k in fields and fields[k].is_required()}
    options |= {k: v for k, v in files.items() if k in fields}
    options |= OPTIONS.get(entry.component.kind, {})
    if entry.component.kind.endswith("encoder"):
        options |= {"model": request.getfixturevalue("tiny_encoder"), "layers": [1, -1]}
    if entry.component.kind == "huggingface":
        request.getfixturevalue("tiny_encoder")  # It keeps the cache out of the home folder.
        options |= {"model": str(SAVED / "text-classifier"), "exact": True}
    if entry.component.kind == "spacy":
        pytest.importorskip("spacy")
        options["model"] = str(SAVED / "pipeline")
    if entry.component.kind == "more_states":
        options["files"] = [SAVED / "1-small.dict"]
    group = options.get("group", "inputs")
    check_component(entry.component(**options), features={group: GROUPS[group]})


def test_every_component_and_option_has_help():
    silent = [entry.component.kind for entry in ENTRIES if not entry.summary]
    for entry in ENTRIES:
        fields = entry.component.model_fields.items()
        silent += [f"{entry.component.kind}.{key}" for key, f in fields if not f.description]
    assert silent == []
