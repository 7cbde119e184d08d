"""The commands that defend a model and ship it."""

from typing import Annotated, Any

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
    column: Annotated[str, typer.Argument(metavar="NAME", help="A column, a word or a rule.")],
    data: Annotated[
        str | None, typer.Option(metavar="FILE", help="Measure what stands in for it on this data.")
    ] = None,
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Print whether a column, word or rule was confirmed, and why it is in the model or not."""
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
    tables: Annotated[bool, typer.Option("--tables", help="Write a tariff's cells.")] = False,
    points: Annotated[bool, typer.Option("--points", help="As a scorecard's points.")] = False,
    base_score: Annotated[
        float | None, typer.Option(help="The score at the base odds: 600.")
    ] = None,
    base_odds: Annotated[float | None, typer.Option(help="The odds of the good class: 50.")] = None,
    pdo: Annotated[float | None, typer.Option(help="The points that double the odds: 20.")] = None,
    good: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The class with high scores: the commoner.")
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="Where to write; - is stdout.")
    ] = "-",
) -> None:
    """Write a table's model as a query, or a tariff as a .xlsx or .csv file of its cells."""
    from auction_core import Model
    from auction_core.files import atomic_write, check_output

    check_output(output, inputs=[model])
    asked = {"base_score": base_score, "base_odds": base_odds, "pdo": pdo, "good": good}
    scale: dict[str, Any] = {name: value for name, value in asked.items() if value is not None}
    if sql == (tables or points):
        raise ConfigError("say what to export the model as: --sql or --tables")
    if scale and not points:
        raise ConfigError(f"--{min(scale).replace('_', '-')} needs --points")
    if not sql:
        Model.load(model).export_tables(output, points=points, **scale)
        return
    query = Model.load(model).to_sql(table=table, dialect=dialect, keep=keep or ())
    with atomic_write(output) as out:
        out.write(f"{query}\n".encode(errors="backslashreplace"))
