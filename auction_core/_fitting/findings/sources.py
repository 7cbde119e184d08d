"""What the confirmation of any text draws from a fit: its rows, and the user's own ideas."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._api.feature import Feature
from auction_core._arrays import as_block
from auction_core._config.plan import Plan
from auction_core._config.rules.bidding import TESTED
from auction_core._model.cues import LIST, RULE, Cues
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table

RULE_COLUMNS = 30

Groups = Mapping[str, Sequence[Feature]]


def sampled_units(units: np.ndarray, most: int, seed: int) -> np.ndarray:
    """The rows of whole units, drawn at random, up to about so many rows."""
    if len(units) <= most:
        return np.arange(len(units))
    places = np.random.default_rng([seed, 5]).permutation(units.max() + 1)[units]
    return np.flatnonzero(places <= np.partition(places, most)[most])


def originals_of(table: Table, rows: np.ndarray) -> np.ndarray | None:
    return None if table.originals is None else table.originals[rows]


def ideas_of(
    plan: Plan[Any], evaluator: Evaluator, groups: Groups, rows: np.ndarray
) -> Iterator[Cues]:
    """The user's rules and lists. One that gives a number is present where that is high."""
    listing = [name for name, own in plan.featurizers.items() if own.marks_a_list]
    lists = [block[0].named(block.name) for name in listing for block in groups[name]]
    for kind, features in ((RULE, groups.get(TESTED, ())), (LIST, lists)):
        for feature in features:
            columns = list(feature[:RULE_COLUMNS])
            values = as_block(evaluator.rows(feature[:RULE_COLUMNS], rows))
            values = values.toarray() if sparse.issparse(values) else values
            in_unit_range = ((values >= 0) & (values <= 1)).all(axis=0)
            high = values > np.where(in_unit_range, 0.5, np.median(values, axis=0))
            names = [feature.name] if feature.width == 1 else [own.name for own in columns]
            yield Cues(kind, names, sparse.csc_array(high, dtype=np.float32))
