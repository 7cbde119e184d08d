"""`auction check`: what a data file holds, and every problem with it, before a fit."""

from typing import Annotated, Any

import typer

from auction_core import tools
from auction_core._cli.options import DataFile, Dictionary, Encoding, Settings, settings_from


def check(
    data: DataFile,
    config: Annotated[
        str | None, typer.Option(metavar="PRESET_OR_YAML", help="Read it as this fit would.")
    ] = None,
    dictionary: Dictionary = None,
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Show how a data file is read, and list every problem with its line."""
    settings = settings_from(pairs, encoding=encoding)
    found = tools.check_file(data, config=config, dictionary=dictionary, settings=settings)
    print(_report(found))
    if found["problems"]:
        raise typer.Exit(1)


def _report(found: dict[str, Any]) -> str:
    parts = [_aligned(list(found["facts"].items()))]
    if columns := [tuple(column.values()) for column in found["columns"]]:
        parts.append(_aligned([("column", "kind", "missing", "values"), *columns]))
    parts.append([f"warning: {warning}" for warning in found["warnings"]])
    parts.append([f"problem: {problem}" for problem in found["problems"]])
    count = len(found["problems"])
    parts.append([{0: "no problems", 1: "1 problem"}.get(count, f"{count:,} problems")])
    return "\n\n".join("\n".join(map(tools.printable, part)) for part in parts if part)


def _aligned(rows: list[tuple[Any, ...]]) -> list[str]:
    cells = [list(map(str, row)) for row in rows]
    return tools.aligned(cells[0], cells[1:], "<" * len(cells[0])) if cells else []
