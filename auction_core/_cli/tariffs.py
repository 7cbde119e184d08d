"""The commands that keep a model in use: import its edits, refit it, and watch its data."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from auction_core._cli.options import DataFile, Encoding, Json, ModelFile, Settings, settings_from

NewModel = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to save.")]


def import_tables(
    file: Annotated[str, typer.Argument(metavar="FILE", help="What `export --tables` wrote.")],
    output: NewModel,
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Make a model of a tariff's or a scorecard's edited file, and print the edits."""
    from auction_core import Model
    from auction_core.files import check_output

    check_output(output, inputs=[file])
    model = Model.import_tables(file, settings=settings_from(pairs, encoding=encoding))
    model.save(output)
    print(model.history[-1])
    logging.getLogger("auction").info("saved %s", output)


def refit(
    model: ModelFile,
    data: DataFile,
    output: NewModel,
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Give a table's model new coefficients on new data, and print what moved."""
    from auction_core import Model
    from auction_core.files import check_output

    check_output(output, inputs=[model, data])
    new = Model.load(model).refit(data, settings=settings_from(pairs, encoding=encoding))
    new.save(output)
    print(new.history[-1])
    logging.getLogger("auction").info("saved %s", output)


def drift(
    model: ModelFile,
    data: DataFile,
    as_json: Json = False,
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Print how new data differs from a table model's training data."""
    from auction_core import Model

    found = Model.load(model).drift(data, settings=settings_from(pairs, encoding=encoding))
    print(json.dumps(found, indent=1) if as_json else found)
