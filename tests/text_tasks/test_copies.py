"""Copies and near copies of a text are no fresh evidence, and never lie in two folds."""

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, tools
from benchmarks.validity import rows

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")


def found_in(frame, tmp_path):
    frame.to_csv(path := tmp_path / "texts.csv", index=False)
    return tools.check_file(path)["facts"].get("dependent rows", "")


def test_oversampled_texts_with_random_labels_teach_nothing():
    once = rows.near_copies(np.random.default_rng(0), "Two classes", 0.01)[:100]
    frame = pd.concat([once, *[once[once["label"] == "yes"][:25]] * 4])
    auction = Auction("documents", settings={"auction.confirm": False})
    assert "accepted" not in set(auction.fit(frame).ledger["outcome"])
    assert auction.cross_validate(frame, folds=2)["auc"].mean() < 0.75


def test_near_copies_are_counted(tmp_path):
    frame = rows.near_copies(np.random.default_rng(0), "Two classes", 0.05)
    assert found_in(frame, tmp_path).startswith("30 of 600 rows are copies")


def test_a_script_without_spaces_and_texts_too_short_to_be_copies(tmp_path):
    rng = np.random.default_rng(0)
    texts = ["".join(map(chr, rng.integers(0x4E00, 0x5000, 40))) for _ in range(90)]
    frame = pd.DataFrame({"text": texts + [text[3:] for text in texts[:10]], "label": [*"ab"] * 50})
    assert found_in(frame, tmp_path).startswith("10 of 100 rows are copies")
    assert not found_in(frame.assign(text=["thank you", "no"] * 50), tmp_path)


def test_texts_of_a_small_vocabulary_are_alike_only_by_chance(topic_texts, tmp_path):
    texts, labels = topic_texts(90)
    frame = pd.DataFrame({"text": texts, "label": labels})
    chance = int(found_in(frame, tmp_path)[:2] or 0)
    assert chance < 9
    edited = frame[:20].assign(text=frame.text[:20] + " again")
    assert 20 <= int(found_in(pd.concat([frame, edited]), tmp_path)[:2]) < 29
