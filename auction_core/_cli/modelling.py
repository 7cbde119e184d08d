"""The commands that make and use a model."""

import json
import logging
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from auction_core import ConfigError, DataError, PluginError
from auction_core._cli import improving
from auction_core._cli.options import (
    DataFile,
    Dictionary,
    Encoding,
    Json,
    Memory,
    ModelFile,
    Scheduler,
    Settings,
    Target,
    settings_from,
)

_INTERRUPTED_STATUS = 130
_FINDINGS_SHOWN = 20


def fit(
    config: Annotated[str, typer.Option(metavar="PRESET_OR_YAML", help="A preset or a YAML file.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Where to save.")
    ] = None,
    data: Annotated[
        str | None, typer.Argument(metavar="[DATA]", help="By default, the config's data.train.")
    ] = None,
    rules: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Formulas, patterns and lists to test. Repeatable."),
    ] = None,
    dictionary: Dictionary = None,
    unlabelled: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Text to build one more dictionary from.")
    ] = None,
    target: Target = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Groups of rows that are not independent.")
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the run here, and resume from it.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="K", help="First print scores from K-fold validation.")
    ] = None,
    forward: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="With --folds, score later times by earlier ones."),
    ] = None,
    stability: Annotated[
        int | None,
        typer.Option(metavar="N", help="Count each column's use in N more runs, on halves."),
    ] = None,
    encoding: Encoding = None,
    pairs: Settings = None,
    scheduler: Scheduler = None,
    memory: Memory = None,
) -> None:
    """Hold an auction on labelled data, and save the model."""
    from auction_core import Auction
    from auction_core.files import check_output

    if output is None and folds is None:
        raise typer.BadParameter("say where to save the model", param_hint="'--output' / '-o'")
    if forward and folds is None:
        raise ConfigError("--forward says how to make folds, so it needs --folds")
    if folds is not None and (scheduler or memory):
        raise ConfigError(f"{'--scheduler' if scheduler else '--memory'} does not cover --folds")
    settings = settings_from(pairs, target=target, cluster=cluster, encoding=encoding)
    settings |= {"unlabelled": str(unlabelled)} if unlabelled else {}
    auction = Auction(config, dictionary=dictionary, settings=settings, rules=rules or None)
    if output is not None:
        check_output(output, inputs=[data, config, *auction.files])
        if checkpoint is not None and checkpoint.resolve() == output.resolve():
            raise ConfigError("the checkpoint and the model need different paths")
        if folds and data and (data == "-" or Path(data).is_fifo()):
            raise ConfigError(
                "--folds with -o reads the data twice, so it needs a file, not a pipe"
            )
    if folds is not None:
        scores = auction.cross_validate(data, folds=folds, forward=forward)
        print(improving.folds_table(scores), flush=True)
    if output is None:
        return
    try:
        model = auction.fit(
            data, checkpoint=checkpoint, stability=stability, scheduler=scheduler, memory=memory
        )
    except PluginError as error:
        if error.model is None:
            raise
        _save(error.model, output)
        raise PluginError(f"{error}\nThe rounds already won are saved in {output}.") from error
    _save(model, output)
    logging.getLogger("auction").info("saved %s", output)
    found = model.has_findings and model.findings_summary(most=_FINDINGS_SHOWN)
    if tables := [table for table in (found, model.rules_summary()) if table]:
        print("\n\n".join(tables))
    if model.stopped == "interrupted":
        raise typer.Exit(_INTERRUPTED_STATUS)


def _save(model: Any, output: Path) -> None:
    """A model that cannot be written where it was meant to go is put in the temporary folder."""
    try:
        model.save(output)
    except DataError as error:
        try:
            model.save(spare := Path(tempfile.mkdtemp(prefix="auction-"), output.name))
        except (DataError, OSError):
            raise error from None
        raise DataError(f"{error}\nThe model is saved in {spare} instead.") from error


def predict(
    model: ModelFile,
    data: DataFile,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="Where to write; - is stdout.")
    ] = "-",
    encoding: Encoding = None,
    pairs: Settings = None,
    scheduler: Scheduler = None,
    memory: Memory = None,
) -> None:
    """Write the data back, in its own format, with predictions."""
    from auction_core import Model
    from auction_core.files import check_output

    check_output(output, inputs=[model, data])
    settings = settings_from(pairs, encoding=encoding)
    Model.load(model).predict_file(
        data, output, settings=settings, scheduler=scheduler, memory=memory
    )


def evaluate(
    model: ModelFile,
    data: DataFile,
    as_json: Json = False,
    errors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List the mistakes in this table.")
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Suggest the model.abstain that gives this precision."),
    ] = None,
    encoding: Encoding = None,
    pairs: Settings = None,
    scheduler: Scheduler = None,
    memory: Memory = None,
) -> None:
    """Score a model on labelled data."""
    from auction_core import Model
    from auction_core.files import check_output

    if errors is not None:
        check_output(errors, inputs=[model])
    settings = settings_from(pairs, encoding=encoding)
    scores = Model.load(model).evaluate(
        data, settings=settings, errors=errors, scheduler=scheduler, memory=memory
    )
    if as_json:
        more = {} if precision is None else {"suggested": scores.for_precision(precision)}
        print(json.dumps({**scores, **more}))
        return
    advice = [] if precision is None else [improving.advice(scores, precision)]
    print(improving.scores_table(scores), *advice, sep="\n\n")


def show(model: ModelFile, as_json: Json = False) -> None:
    """Print what each expert won, and the model's terms."""
    from auction_core import Model

    loaded = Model.load(model)
    print(json.dumps(loaded.describe(), indent=1) if as_json else loaded.summary())
