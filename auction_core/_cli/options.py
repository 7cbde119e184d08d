"""Arguments and flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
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
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Load this file's components. Repeatable."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key of the config. Repeatable."),
]


def settings_from(pairs: list[str] | None, **data: str | None) -> dict[str, Any]:
    """`--set` pairs, along with flags that stand for keys of the `data` section."""
    flags = {f"data.{key}": value for key, value in data.items() if value is not None}
    return {**tools.parse_settings(pairs or []), **flags}


def taking_plugins(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command with one more option, `--plugin`."""

    @wraps(command)
    def run(*, plugin: list[Path] | None = None, **given: Any) -> Any:
        if plugin:
            from auction_core.files import check_output

            for output in filter(None, map(given.get, ("output", "errors", "checkpoint"))):
                check_output(output, inputs=plugin)
        with tools.using_plugins(plugin or ()):
            return command(**given)

    own = inspect.signature(command)
    more = inspect.Parameter(
        "plugin", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=PluginFiles
    )
    run.__signature__ = own.replace(parameters=[*own.parameters.values(), more])  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, "plugin": PluginFiles}
    return run
