"""Fits a tagger: the auction picks terms token by token, and a linear chain joins them."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.response import Response
from auction_core._distributed.partition import UNIT
from auction_core._fitting.dataset import Dataset, Stretched
from auction_core._fitting.drawn import CLASS
from auction_core._fitting.final.chain import LATE, STATE, ChainFit
from auction_core._fitting.rules.hearing import Hearing
from auction_core._fitting.selection import Selector
from auction_core._model.history import Event, History
from auction_core._model.preparation import Lower
from auction_core._model.record import Record
from auction_core._model.tokens.compact import compacted
from auction_core._stats.families.logistic import Multinomial
from auction_core._tasks.tagging import assessment, coverage, sources, splitting, stretches
from auction_core._tasks.tagging.config import TaggingConfig
from auction_core._tasks.tagging.confirmation import with_token_findings
from auction_core._tasks.tagging.hard import check_labels, with_hard_rules
from auction_core._tasks.tagging.inputs import WORD, with_written
from auction_core._tasks.tagging.late import late_tokens
from auction_core._tasks.tagging.uncased import with_uncased_copies

_TOKENS_TO_SHOW_FORMS = 100


def train(data: Any, selector: Selector[TaggingConfig]) -> Record:
    config, context = selector.plan.config, selector.context
    options, rules = config.model, config.auction
    if context:
        coverage.check_plan(selector.plan, context)
        context.tasks  # noqa: B018  An unreachable scheduler is reported before the long read.
    chunks = sources.labelled_chunks(data, config.data, context)
    chunks = map(with_written, chunks) if selector.plan.rules else chunks
    text, tokenizer = splitting.read(chunks, selector.plan.tokenizer, config.private)
    text, tagset = text.recased(str.lower) if options.lowercase else text, text.tagset
    check_labels(selector.plan.rules, tagset)
    of_state = tagset.class_of_each(np.flatnonzero(np.bincount(text.states)))
    labels = tuple(range(of_state[text.states.max()] + 1))
    if len(labels) < 2:
        raise DataError("there is nothing to learn: every token has the same label")
    family = Multinomial().suited_to(Response(values=np.array(labels), labels=labels))
    logging.getLogger("auction").info(
        "%s family over %s tokens; labels %s",
        family.kind,
        f"{text.size:,}",
        " ".join(tagset.labels),
    )
    shown = text.corpus(assessment.sampled(text.sentence_starts, text.document_starts, text.size))
    rng, clusters = np.random.default_rng([rules.seed, 3]), text.clusters(config.data.cluster)
    late = late_tokens(text)
    text, copied = with_uncased_copies(text, 0 if options.lowercase else options.uncased, rng)
    coverage.check_size(text, context)
    late, clusters = np.append(late, late[copied]), np.append(clusters, clusters[copied])
    response = Response(values=of_state[text.states], labels=labels, clusters=clusters)

    def more(rows: np.ndarray) -> dict[str, np.ndarray]:
        own = {STATE: text.states[rows], CLASS: response.values[rows], UNIT: clusters[rows]}
        return own | {LATE: late[rows]}

    dealt = stretches.dealt(text, rng)
    tables = stretches.tables(text, dealt, more)
    held = stretches.in_a_pool(tables, context) if context else stretches.in_memory(tables)
    rows = (
        stretches.sample_rows(text, dealt, rules.sample or 0) if context else np.arange(text.size)
    )
    stretched = Stretched(held, rows, text.digest() if len(rows) < text.size else "")
    own = rows[rows < text.size - len(copied)]
    dataset = Dataset(
        text.table(rows),
        family,
        response,
        np.float32,
        stretched=stretched,
        copied_rows=len(rows) - len(own),
    )
    result = selector.select(dataset)
    chain = ChainFit(
        labels=tagset.labels,
        spans=tagset.spans,
        runs=tagset.runs if tagset.spans else None,
        stretched=stretched,
        opening=text.table(np.arange(min(text.size, _TOKENS_TO_SHOW_FORMS))),
        rows_in_memory=0 if context else text.size,
        counts=np.bincount(text.states, minlength=len(tagset.names)),
        legal=tagset.legal(),
        kinship=tagset.kinship(),
        costs=options.margin * tagset.costs(),
        classes=of_state,
        background=options.background,
        epochs=options.epochs,
        dropout=options.dropout,
        ridge=options.ridge,
        seed=rules.seed,
    )
    history = History().then(Event(action="fitted", rows=text.size - len(copied), unit="token"))
    record = selector.finish(result, chain)
    record = replace(record, labels=tagset.names, tokenizer=tokenizer, history=history)
    evaluator, tokens = result.fit.evaluator, (tagset, text.states[own], clusters[own])
    record = with_token_findings(record, selector, evaluator, result.groups, *tokens)
    record = compacted(record) if options.compact else record
    if (hearing := Hearing.on(evaluator)) is not None:
        record = with_hard_rules(record, hearing.rules, tagset)
    record = assessment.profiled(record, shown, dataset.table)
    return record.on_raw_columns({WORD: Lower()} if options.lowercase else {})
