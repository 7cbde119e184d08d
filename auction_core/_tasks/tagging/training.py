"""Fits a tagger: the auction picks terms token by token, and a linear chain joins them."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.response import Response
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.final.chain import ChainFit
from auction_core._fitting.final.chain_parts import Stretch, in_memory
from auction_core._fitting.selection import Selector
from auction_core._formats.text.unlabelled import labelled_part
from auction_core._model.preparation import Lower
from auction_core._model.record import Record
from auction_core._model.tokens import compact
from auction_core._stats.families.logistic import Multinomial
from auction_core._tasks.tagging import assessment, inputs
from auction_core._tasks.tagging.config import TaggingConfig
from auction_core._tasks.tagging.stretches import shuffled
from auction_core._tasks.tagging.tagset import Tagset
from auction_core._tasks.tagging.uncased import with_uncased_copies

_HELD_SHARE, _MOST_HELD = 0.08, 12_000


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
    rng = np.random.default_rng([config.auction.seed, 3])
    text, sources = with_uncased_copies(corpus, 0 if options.lowercase else options.uncased, rng)
    clusters = inputs.clusters_of(corpus, config.data.cluster)
    table = inputs.as_table(text, lowercase=options.lowercase)
    response = replace(response, clusters=clusters).take(sources)
    proceeds = selector.select(Dataset(table, family, response, np.float32))
    whole = Stretch(table, path[sources], _held_out(clusters, rng)[sources])
    chain = ChainFit(
        labels=tagset.labels,
        spans=tagset.spans,
        parts=lambda layout: in_memory(shuffled(whole, rng), layout, tagset.legal()),
        counts=np.bincount(whole.states, minlength=len(tagset.names)),
        legal=tagset.legal(),
        kinship=tagset.kinship(),
        costs=options.margin * tagset.costs(),
        classes=tagset.class_of_each(path),
        background=options.background,
        epochs=options.epochs,
        dropout=options.dropout,
        ridge=options.ridge,
        seed=config.auction.seed,
    )
    record = replace(selector.finish(proceeds, chain), labels=tagset.names)
    record = compact.with_vocabulary(record, options.vocabulary) if options.vocabulary else record
    record = compact.with_rounded_weights(record) if options.rounded else record
    record = assessment.profiled(record, corpus, lowercase=options.lowercase)
    return record.on_raw_columns({inputs.WORD: Lower()} if options.lowercase else {})


def _held_out(clusters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Marks the tokens of a few whole clusters, which the chain meets only late."""
    sizes = np.bincount(clusters)
    order = rng.permutation(len(sizes))
    fits = np.cumsum(sizes[order]) <= min(_HELD_SHARE * len(clusters), _MOST_HELD)
    return np.isin(clusters, order[fits])
