"""The three ways to look at a model: a page, a plot, and a card in a notebook."""

import os
from pathlib import Path

from matplotlib.figure import Figure

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.view import unknown
from auction_core._formats.output import atomic_write
from auction_core._report import page, plots
from auction_core._report.contents import Contents


def write_report(
    contents: Contents, path: str | os.PathLike[str], title: str | None, source: Path | None
) -> None:
    """`source` is the file that the model was assessed on."""
    html = page.page(
        contents,
        title=title or f"A {contents.description['task']} model",
        data_name=source.name if source else "the data",
    )
    with atomic_write(path) as stream:
        stream.write(html.encode(errors="replace"))


def plot(name: str, contents: Contents) -> Figure:
    if name not in (known := plots.PLOTS | contents.charts):
        raise ConfigError(unknown("plot", str(name), known))
    if (figure := plots.draw(name, contents)) is None:
        raise DataError(f"cannot plot the {name}: {plots.PLOTS[name][1]}")
    return figure


def card(contents: Contents) -> str:
    return page.card(contents)
