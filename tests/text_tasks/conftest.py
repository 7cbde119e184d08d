"""Generated texts, in which a few planted words decide the label."""

import numpy as np
import pytest

from auction_core.text import DocumentClassifier

TOPICS = {
    "food": ["bread", "cheese", "soup", "butter", "onion"],
    "music": ["piano", "violin", "chorus", "guitar", "melody"],
    "sport": ["goal", "referee", "stadium", "striker", "league"],
}
FILLER = "the a of was very today again we they saw new old with near some then other".split()  # noqa: SIM905


def _topic_texts(count, seed=0):
    rng = np.random.default_rng(seed)
    labels = [list(TOPICS)[at % len(TOPICS)] for at in range(count)]
    words = ([*rng.choice(FILLER, 8), *rng.choice(TOPICS[label], 2)] for label in labels)
    return [" ".join(rng.permutation(some)) for some in words], labels


@pytest.fixture(scope="session")
def topic_texts():
    return _topic_texts


@pytest.fixture(scope="session")
def classifier():
    return DocumentClassifier().fit(*_topic_texts(150))


@pytest.fixture
def featurize():
    """Runs a featurizer on columns, and gives the names and the values of what it makes."""
    from auction_core._api.view import View
    from auction_core._formats.tables.grid import object_array
    from auction_core._recipes.evaluator import Evaluator
    from auction_core._recipes.table import Table

    def view_of(columns):
        arrays = {
            name: values if isinstance(values, np.ndarray) else object_array(values)
            for name, values in columns.items()
        }
        return View(Evaluator(Table(arrays)), {}, None, np.random.default_rng(0))

    def run(featurizer, columns, later=None):
        features, view = featurizer.features(view_of(columns)), view_of(later or columns)
        return {column.name: view.values(column) for block in features for column in block}

    return run
