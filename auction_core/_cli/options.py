"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from auction_core import tools

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file made by `auction fit`.")]
DataFile = Annotated[str, typer.Argument(metavar="DATA", help="A data file, or - for stdin.")]
Dictionary = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A dictionary, other word vectors, or `english`."),
]
Target = Annotated[str | None, typer.Option(metavar="COLUMN", help="The response.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Encoding = Annotated[str | None, typer.Option(help="The data's encoding, if it is not UTF-8.")]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Work on a Dask cluster, or `local` or `local:N` workers."
    ),
]
Memory = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Keep within this, such as 4GB, by using disk.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key of the config. Repeatable."),
]


def settings_from(pairs: list[str] | None, **data: str | None) -> dict[str, Any]:
    """`--set` pairs, along with flags that stand for keys of the `data` section."""
    flags = {f"data.{key}": value for key, value in data.items() if value is not None}
    return {**tools.parse_settings(pairs or []), **flags}
