"""The command that sets the classifiers of a config beside the auction."""

import json
from typing import Annotated

import typer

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
    from auction_core._model.summary import aligned
    from auction_core._tasks.documents import comparison

    settings = settings_from(pairs, target=target, encoding=encoding)
    results = list(comparison.compare(config, data, test, dictionary=dictionary, settings=settings))
    if as_json:
        print(json.dumps({result.pop("classifier"): result for result in results}))
        return
    header = list(results[0])
    rows = [
        [name, *(f"{score:.4f}" for score in scores), f"{seconds:.1f}"]
        for name, *scores, seconds in map(dict.values, results)
    ]
    print("\n".join(aligned(header, rows, "<" + ">" * (len(header) - 1))))
