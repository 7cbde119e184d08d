"""`auction report`: one HTML page that explains a model."""

import logging
from typing import Annotated

import typer

from auction_core._cli.options import Encoding, ModelFile, Settings, settings_from


def report(
    model: ModelFile,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE.html", help="Where to write.")
    ],
    data: Annotated[
        str | None, typer.Option("--data", metavar="DATA", help="Labelled data to score it on.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="COLUMN|MODEL", help="The incumbent, for a double lift.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Score and calibrate each of its groups.")
    ] = None,
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Write one self-contained HTML page about a model and its run."""
    from auction_core import Model
    from auction_core.files import check_output

    check_output(output, inputs=[model, data])
    settings = settings_from(pairs, encoding=encoding)
    Model.load(model).report(
        output, data=data, settings=settings, title=model.name, against=against, by=by
    )
    logging.getLogger("auction").info("saved %s", output)
