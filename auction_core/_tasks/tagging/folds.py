"""Folds of whole documents, or else of runs of sentences."""

from typing import Any

import numpy as np

from auction_core._config.plan import Plan
from auction_core._fitting.units import assign_folds
from auction_core._tasks.folds import Cut, runs
from auction_core._tasks.tagging.inputs import as_corpus


def cut(data: Any, plan: Plan[Any], count: int) -> Cut:
    config = plan.config
    corpus = as_corpus(data, config.data, labelled=True)

    def take(sentences: np.ndarray) -> Any:
        return corpus._take([corpus._extent(at) for at in sentences.tolist()])

    if corpus.document_starts is None or config.data.cluster == "sentences":
        return runs(len(corpus), count), take, "sentences"
    documents = np.searchsorted(corpus.document_starts, corpus.sentence_starts, "right")
    units = "documents (or else --set data.cluster=sentences)"
    return assign_folds(None, documents, len(corpus), count), take, units
