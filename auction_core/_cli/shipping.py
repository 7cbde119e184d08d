"""The commands that defend a model and ship it."""

from typing import Annotated

import typer

from auction_core import ConfigError
from auction_core._cli.options import DataFile, Encoding, ModelFile, Settings, settings_from


def explain(
    model: ModelFile,
    data: DataFile,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="Where to write; - is stdout.")
    ] = "-",
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Write what lies behind each prediction, with the top reasons in words."""
    from auction_core import Model
    from auction_core.files import check_output

    check_output(output, inputs=[model, data])
    Model.load(model).explain_file(data, output, settings=settings_from(pairs, encoding=encoding))


def why(
    model: ModelFile,
    column: Annotated[str, typer.Argument(metavar="COLUMN", help="A column of the training data.")],
    data: Annotated[
        str | None, typer.Option(metavar="FILE", help="Measure what stands in for it on this data.")
    ] = None,
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Print why a column is in the model or not: its offers, and what stands in for it."""
    from auction_core import Model

    print(
        Model.load(model).why(column, data=data, settings=settings_from(pairs, encoding=encoding))
    )


def export(
    model: ModelFile,
    sql: Annotated[bool, typer.Option("--sql", help="Print one SELECT.")] = False,
    table: Annotated[str, typer.Option(metavar="NAME", help="The table to read.")] = "data",
    dialect: Annotated[
        str, typer.Option(metavar="duckdb|sqlite|postgres", help="The engine.")
    ] = "duckdb",
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Also give this column, such as an id. Repeatable."),
    ] = None,
) -> None:
    """Print a table's model as a query that gives its predictions."""
    from auction_core import Model

    if not sql:
        raise ConfigError("say what to export the model as: --sql")
    print(Model.load(model).to_sql(table=table, dialect=dialect, keep=keep or ()))
