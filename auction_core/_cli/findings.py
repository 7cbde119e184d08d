"""The command that lists what matters."""

from pathlib import Path
from typing import Annotated

import typer

from auction_core._cli.options import ModelFile


def findings(
    model: ModelFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write a table, such as .csv or .xlsx."
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Texts to take an example of each from.")
    ] = None,
) -> None:
    """List the columns, words or rules that were confirmed to matter, and by how much."""
    from auction_core import Model
    from auction_core.files import check_output

    if output is not None:
        check_output(output, inputs=[model, data])
    loaded = Model.load(model)
    if output is not None:
        loaded.write_findings(output, as_json=as_json, data=data)
    elif as_json:
        loaded.write_findings("-", as_json=True, data=data)
    else:
        print(loaded.findings_summary(data=data))
