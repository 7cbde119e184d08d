"""`auction check`: what a data file holds, and every problem with it, before a fit."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from auction_core._api.errors import AuctionError
from auction_core._cli.options import DataFile, Dictionary, Encoding, Settings, settings_from

if TYPE_CHECKING:
    from auction_core._config.plan import Plan
    from auction_core._config.schema import Config
    from auction_core._formats.survey import Survey
    from auction_core._formats.text.corpus import Corpus

# Whether a task reads tagged text, a table (the rest), or whatever the file appears to be.
_READS_TAGS = {"tagging": True, "cloze": None}
_COLUMN_KEYS = ("target", "cluster", "weight")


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
    from auction_core._config.plan import read_options
    from auction_core._formats.options import AnyOptions
    from auction_core._formats.survey import check_columns, survey
    from auction_core._formats.text.corpus import Corpus

    settings = settings_from(pairs, encoding=encoding)
    if config is None:
        plan, found = None, survey(data, read_options(AnyOptions, {}, settings))
    else:
        plan = _plan(config, dictionary, settings)
        section = plan.config.data
        options = AnyOptions(**section.model_dump(include=set(AnyOptions.model_fields)))
        found = survey(data, options, tagged=_READS_TAGS.get(plan.config.task, False))
        check_columns(found, {key: getattr(section, key, None) for key in _COLUMN_KEYS})
    if isinstance(found.data, Corpus):
        _try_dictionaries(plan or _plan("ner", dictionary, {}), found.data, found)
    print(_report(found))
    if found.problems:
        raise typer.Exit(1)


def _plan(config: str, dictionary: Path | None, settings: dict[str, Any]) -> "Plan[Config]":
    from auction_core._tasks.auction import Auction

    return Auction(config, dictionary=dictionary, settings=settings)._plan


def _try_dictionaries(plan: "Plan[Config]", corpus: "Corpus", found: "Survey") -> None:
    """Dictionaries belong to plugins, so run one featurizer for each. It notes the coverage."""
    from auction_core._api.view import view_of
    from auction_core._tasks.tagging.inputs import as_table

    users = {
        options["dictionary"]: featurizer
        for featurizer in reversed(plan.featurizers.values())
        if "dictionary" in (options := dict(featurizer))
    }
    view = view_of(as_table(corpus, lowercase=False))

    def into_report(note: logging.LogRecord) -> bool:
        earlier = found.facts.get("dictionary", "")
        found.facts["dictionary"] = f"{earlier} {note.getMessage()}".strip()
        return False

    logger = logging.getLogger("auction")
    logger.addFilter(into_report)
    try:
        for featurizer in users.values():
            list(featurizer.features(view))
    except AuctionError as error:
        found.problems.append(str(error))
    finally:
        logger.removeFilter(into_report)


def _report(found: "Survey") -> str:
    from auction_core._formats.problems import counted
    from auction_core._model.summary import printable

    parts = [_aligned(list(found.facts.items()))]
    if found.columns:
        parts.append(_aligned([("column", "kind", "missing", "values"), *found.columns]))
    parts.append([f"warning: {warning}" for warning in found.warnings])
    parts.append([f"problem: {problem}" for problem in found.problems])
    count = len(found.problems)
    parts.append([counted(count, "problem") if count else "no problems"])
    return "\n\n".join("\n".join(map(printable, part)) for part in parts if part)


def _aligned(rows: list[tuple[Any, ...]]) -> list[str]:
    from auction_core._model.summary import aligned

    cells = [list(map(str, row)) for row in rows]
    return aligned(cells[0], cells[1:], "<" * len(cells[0])) if cells else []
