"""The command that sets the classifiers of a config beside the auction."""

import json
from typing import Annotated

import typer

from auction_core import tools
from auction_core._cli.figures import figure
from auction_core._cli.options import (
    DataFile,
    Dictionary,
    Encoding,
    Json,
    Settings,
    Target,
    settings_from,
)


def compare(
    data: DataFile,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="By default, a fifth of DATA is held out.")
    ] = None,
    config: Annotated[
        str, typer.Option(metavar="PRESET_OR_YAML", help="A preset or a YAML file.")
    ] = "documents",
    dictionary: Dictionary = None,
    target: Target = None,
    as_json: Json = False,
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Score each classifier, and the auction, on labelled texts."""
    settings = settings_from(pairs, target=target, encoding=encoding)
    results = tools.compare_classifiers(
        data, test=test, config=config, dictionary=dictionary, settings=settings
    )
    if as_json:
        print(json.dumps(results))
        return
    header = ["classifier", *results["auction"]]
    rows = [
        [
            name,
            *(f"{value:.1f}" if key == "seconds" else figure(value) for key, value in row.items()),
        ]
        for name, row in results.items()
    ]
    print("\n".join(tools.aligned(header, rows, "<" + ">" * (len(header) - 1))))
