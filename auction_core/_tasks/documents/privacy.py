"""What a model of texts may learn from and keep, so that its file gives nobody away."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from auction_core._api.disclosure import NO_SOURCE, coded, is_private, originals_of, sources_of
from auction_core._arrays import holds_lists
from auction_core._formats.problems import quote_all
from auction_core._model.parts import Schema
from auction_core._recipes.table import Table
from auction_core._tasks.rows.inputs import Training

_STAND_IN = "0@0"  # It passes for an address, and so is not kept either.


def private_table(
    columns: Mapping[str, Any],
    hidden: Collection[str],
    forced: Collection[str],
    originals: np.ndarray | None,
) -> Table:
    """Rows with the same texts are copies, and a factor of addresses or long numbers is hidden."""
    objects = {n: x.tolist() for n, x in columns.items() if x.dtype == object and n not in hidden}
    texts = {name: values for name, values in objects.items() if holds_lists(columns[name])}
    factors = [name for name in objects if name not in texts and name not in forced]
    if telling := [name for name in factors if any(map(is_private, _repeated(objects[name])))]:
        logging.getLogger("auction").info(
            "ignoring %s, whose addresses or long numbers the model would keep", quote_all(telling)
        )
    if originals is None and texts:
        rows = zip(*texts.values(), strict=True)
        originals = originals_of(list(chain.from_iterable(filter(None, row))) for row in rows)
    return Table(columns, hidden={*hidden, *telling}, originals=originals)


def masked(texts: Sequence[list[str]]) -> list[list[str]]:
    """The texts with a stand-in for each token of an address or a long number.

    It is for texts that are cut into stretches, where a piece would no longer be recognised.
    """
    edges = np.cumsum([0, *map(len, texts)])
    tokens, result = coded(chain.from_iterable(texts)), list(texts)
    owners = np.repeat(np.arange(len(texts)), np.diff(edges))
    private = sources_of(tokens.levels.tolist(), tokens.codes, owners) == NO_SOURCE
    for at in np.unique(owners[private]).tolist():
        pairs = zip(texts[at], private[edges[at] : edges[at + 1]], strict=True)
        result[at] = [_STAND_IN if is_hidden and token else token for token, is_hidden in pairs]
    return result


def private_schema(schema: Schema, training: Training) -> Schema:
    """Without the levels of one row, which take the baseline as a new level does."""
    levels = {name: sorted(_repeated(training.columns[name].tolist())) for name in schema.levels}
    return schema.model_copy(update={"levels": levels})


def _repeated(values: list[Any]) -> list[str]:
    return [level for level, rows in Counter(values).items() if rows > 1 and isinstance(level, str)]
