"""The three ways to look at a model: a page, a plot, and a card in a notebook."""

import os
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.view import unknown
from auction_core._formats.output import atomic_write, check_output
from auction_core._report import page, plots
from auction_core._report.contents import Assessment, Contents
from auction_core._tasks.cloze.model import ClozeModel
from auction_core._tasks.model import Model
from auction_core._tasks.reporting import tabular, tagged
from auction_core._tasks.reporting.profile import profile_of
from auction_core._tasks.table.model import TableModel
from auction_core._tasks.tagging.model import TaggingModel


def write_report(
    model: Model,
    path: str | os.PathLike[str],
    data: Any,
    *,
    options: Any = None,
    title: str | None = None,
) -> None:
    source = Path(data) if isinstance(data, str | os.PathLike) and data != "-" else None
    check_output(path, inputs=[source])
    contents = _contents(model, data, options)
    html = page.page(
        contents,
        title=title or f"A {contents.description['task']} model",
        data_name=source.name if source else "the data",
    )
    with atomic_write(path) as stream:
        stream.write(html.encode(errors="replace"))


def plot(model: Model, name: str, data: Any) -> Figure:
    if name not in plots.PLOTS:
        raise ConfigError(unknown("plot", str(name), plots.PLOTS))
    if (figure := plots.draw(name, _contents(model, data))) is None:
        raise DataError(f"cannot plot the {name}: {plots.PLOTS[name][1]}")
    return figure


def card(model: Model) -> str:
    return page.card(_contents(model, None))


def _contents(model: Model, data: Any, options: Any = None) -> Contents:
    return Contents(
        description=model._describe(),
        rounds=model._record.ledger.arrays(),
        profile=profile_of(model._record),
        assessment=None if data is None else _assess(model, data, options or model._read_options()),
    )


def _assess(model: Model, data: Any, options: Any) -> Assessment:
    if isinstance(model, TaggingModel):
        return tagged.assess(model, data, options)
    if isinstance(model, ClozeModel):
        rows, overall = model._examples_and_scores(data, options)
        return tabular.assess(model, model._load(rows), overall)
    assert isinstance(model, TableModel)
    columns = model._load(data, options)
    return tabular.assess(model, columns, model.evaluate(columns))
