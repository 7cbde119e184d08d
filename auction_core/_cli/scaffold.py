"""`auction new-plugin`: a package to start a plugin from."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from auction_core import tools


def new_plugin(
    folder: Annotated[
        Path, typer.Argument(metavar="NAME", help="The folder to make, such as acme-credit.")
    ],
) -> None:
    """Write an installable plugin with an expert, a config and tests."""
    name = tools.new_plugin(folder)
    print(f"Wrote the plugin {name}. Next:\n\n  cd {shlex.quote(str(folder))}")
    print('  pip install --editable ".[test]"\n  pytest')
    print(f"  auction fit DATA.csv --config {name}.yaml -o {name}.model")
