"""Classes keep their identity, whatever they look like."""

import pytest

from auction_core import Auction, AuctionWarning

CONFIG = {
    "task": "documents",
    "auction": {"locked": ["bayes"]},
    "features": {
        "words": {"use": "bag"},
        "bayes": {"use": "naive_bayes", "options": {"group": "words"}},
    },
}
TEXTS = ["red apple", "blue sea", "green grass"]


def from_file(path, labels):
    rows = [f"{text},{label}\n" for text, label in zip(TEXTS, labels, strict=True)]
    path.write_text("text,label\n" + "".join(rows * 6))
    return Auction(CONFIG).fit(path)


@pytest.mark.parametrize(
    "labels",
    [["0", "1", "2"], ["1.1", "1.10", "1.2"], ["NA", "1", "2"], [0, 1, 2], [0.5, 1.5, 2.5]],
)
def test_labels_in_memory_come_back_as_they_were_given(labels):
    data = {"text": TEXTS * 6, "label": labels * 6}
    model = Auction(CONFIG).fit(data)
    assert model.predict(TEXTS).tolist() == labels
    assert model.evaluate(data)["accuracy"] == 1


@pytest.mark.parametrize(
    "labels",
    [
        ["1.1", "1.10", "1.2"],
        ["5%", "10%", "20%"],
        ["01", "1", "2"],
        ["2024-01", "2024-02", "2024-03"],
    ],
)
def test_spellings_in_a_file_that_numbers_would_lose_are_kept(labels, tmp_path):
    model = from_file(tmp_path / "a.csv", labels)
    assert model.predict(TEXTS).tolist() == labels
    assert model.evaluate(tmp_path / "a.csv")["accuracy"] == 1


def test_plain_numbers_in_a_file_are_numbers(tmp_path):
    assert from_file(tmp_path / "a.csv", ["1", "1.0", "2.5"]).labels == (1, 2.5)
    with pytest.warns(AuctionWarning, match="dropped 6 of 18 rows"):
        assert from_file(tmp_path / "a.csv", ["NA", "1", "2"]).labels == (1, 2)


def test_an_empty_batch_has_no_predictions():
    model = Auction(CONFIG).fit({"text": TEXTS * 6, "label": ["a", "b", "c"] * 6})
    assert model.predict([]).shape == (0,)
    assert model.predict_proba([]).shape == (0, 3)
    assert "Locked: 1 term, not tested" in model.summary()
    assert "approximate" not in model.summary() + model._repr_html_()
