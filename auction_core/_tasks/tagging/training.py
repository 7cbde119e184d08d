"""Fits a tagger: the auction picks terms token by token, and a linear chain joins them."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.response import Response
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.final.chain import ChainFit
from auction_core._fitting.selection import Selector
from auction_core._formats.text.unlabelled import labelled_part
from auction_core._model.preparation import Lower
from auction_core._model.record import Record
from auction_core._stats.families.logistic import Multinomial
from auction_core._tasks.tagging import assessment, inputs
from auction_core._tasks.tagging.config import TaggingConfig
from auction_core._tasks.tagging.tagset import Tagset


def train(data: Any, selector: Selector[TaggingConfig]) -> Record:
    config = selector.plan.config
    corpus, options = inputs.as_corpus(data, config.data, labelled=True), config.model
    corpus = labelled_part(corpus)
    tagset = Tagset.of(corpus)
    path = tagset.encode(corpus)
    classes = tagset.classes(path)
    if not classes.any():
        raise DataError("there is nothing to learn: every token has the same label")
    response = Response(values=classes, labels=tuple(range(classes.max() + 1)))
    family = Multinomial().suited_to(response)
    logging.getLogger("auction").info(
        "%s family over %s tokens; labels %s",
        family.kind,
        f"{len(path):,}",
        " ".join(tagset.labels),
    )
    table = inputs.as_table(corpus, lowercase=options.lowercase)
    response = replace(response, clusters=inputs.clusters_of(corpus, config.data.cluster))
    proceeds = selector.select(Dataset(table, family, response, np.float32))
    chain = ChainFit(
        labels=tagset.labels,
        spans=tagset.spans,
        path=path,
        bounds=inputs.bounds_of(corpus),
        legal=tagset.legal(),
        background=options.background,
        epochs=options.epochs,
        dropout=options.dropout,
        ridge=options.ridge,
        seed=config.auction.seed,
    )
    record = replace(selector.finish(proceeds, chain), labels=tagset.names)
    record = assessment.profiled(record, corpus, lowercase=options.lowercase)
    return record.on_raw_columns({inputs.WORD: Lower()} if options.lowercase else {})
