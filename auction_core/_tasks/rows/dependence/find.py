"""Puts what the searches find on the Response, where the test and the folds will obey it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.response import Response
from auction_core._formats.problems import quote
from auction_core._tasks.rows.dependence.copies import equal_rows, joined, near_rows, pairs_of
from auction_core._tasks.rows.dependence.entities import Entity, find_entity
from auction_core._tasks.rows.dependence.near_texts import near_texts
from auction_core._tasks.rows.dependence.neighbours import Neighbours, find_neighbours
from auction_core._tasks.rows.dependence.probes import Probes, codes_of
from auction_core._tasks.rows.identifiers import ADDRESS, COUNTER, is_time

_FEWEST_ROWS, _CLEAR = 20, 3.2
_LEAST_COPIES = 0.02  # the copies that a row has, on average


def with_dependence(
    predictors: Mapping[str, Any],
    response: Response,
    *,
    texts: Collection[str] = (),
    identifiers: Mapping[str, tuple[str, np.ndarray]] | None = None,
) -> Response:
    """`identifiers` has what each is, and its values. They are no predictors, yet they may name an
    entity or an order. Clusters that were named are kept as they are."""
    if len(response.values) < _FEWEST_ROWS or response.crossed is not None:
        return response
    counters, addresses = (
        {name: x for name, (what, x) in (identifiers or {}).items() if what == kind}
        for kind in (COUNTER, ADDRESS)
    )
    columns = {name: x for name, x in predictors.items() if name not in texts}
    probes, found = Probes(columns | addresses, response), []
    if response.clusters is None:
        if (copies := _copies(probes, [predictors[name] for name in texts])) is not None:
            response = replace(response, clusters=copies)
            repeats = f"{probes.rows - copies.max() - 1:,} of {probes.rows:,} rows"
            found.append(f"{repeats} are copies or near copies of others")
        # The rows of one date are found below, together with those of the dates around it.
        names = [n for n, x in probes.columns.items() if x.dtype == object or not is_time(n, x)]
        if entity := find_entity(probes, names, copies):
            response = _with_entity(response, entity, columns.get(entity.name))
            values = f"{entity.codes.max() + 1:,} values"
            found.append(f"rows that share one of the {values} of {quote(entity.name)} are alike")
    elif _cuts_a_series(response.clusters, probes.noise[:, 0]):
        columns, counters = {}, {}
    else:
        return response
    apart = response.clusters if response.entities is None else response.entities
    apart = None if apart is None else codes_of(apart)
    if near := find_neighbours(probes, columns | counters, counters, apart):
        response = _with_neighbours(response, near, apart)
        found.append(f"rows that are near {_where(near.columns, near.unit)} are alike")
    if not found:
        return response
    line = f"dependent rows: {', and '.join(found)}; the tests and the folds allow for it"
    return replace(response, dependence=line)


def _copies(probes: Probes, texts: list[np.ndarray]) -> np.ndarray | None:
    links = near_texts(texts) if texts else [equal_rows(probes), near_rows(probes)]
    if not any(len(first) for first, _ in links):
        return None
    sizes = np.bincount(groups := joined(probes.rows, links)).astype(float)
    return groups if sizes @ (sizes - 1) >= max(_LEAST_COPIES * probes.rows, 4) else None


def _cuts_a_series(clusters: np.ndarray, noise: np.ndarray) -> bool:
    """Whether named clusters are runs of rows, each of which begins as the one before it ends."""
    steps = np.diff(codes_of(clusters))
    if (steps < 0).any() or len(ends := np.flatnonzero(steps)) < _FEWEST_ROWS:
        return False
    before, after = (x - x.mean() for x in (noise[ends], noise[ends + 1]))
    return bool(before @ after > _CLEAR * np.linalg.norm(before * after))


def _with_entity(response: Response, entity: Entity, values: np.ndarray | None) -> Response:
    """A factor's own effects remain on offer. A curve of an entity's number would be noise."""
    entities = entity.codes
    if response.clusters is not None:
        merged = joined(len(entities), [pairs_of(entities), pairs_of(response.clusters)])
        entities = merged if 2 * merged.max() > entities.max() else entities
    is_factor = values is not None and values.dtype == object
    return replace(response, entities=entities, locators=((entity.name,),) * is_factor)


def _with_neighbours(response: Response, near: Neighbours, groups: np.ndarray | None) -> Response:
    blocks = near.blocks
    if groups is not None:
        whole = blocks[np.unique(groups, return_index=True)[1]][groups]
        # Unless the groups cut across the blocks, as a panel's units do, none is split.
        if response.entities is None or (whole == blocks).mean() > 0.5:
            blocks = whole
    locators = (near.columns,) * (len(near.columns) == 2) + response.locators
    entities = response.entities if near.periods is None else near.periods
    return replace(
        response, places=near.places, blocks=blocks, locators=locators, entities=entities
    )


def _where(columns: tuple[str, ...], unit: str | None) -> str:
    if unit:
        return f"in time, by {quote(columns[0])} within each {unit},"
    if len(columns) == 2:
        return f"on the map of {quote(columns[0])} and {quote(columns[1])}"
    return f"in time, by {quote(columns[0])}," if columns else "in the file's order, as in time,"
