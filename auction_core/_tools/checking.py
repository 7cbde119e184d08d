"""What a data file holds, and every problem with it, before a fit."""

import logging
from collections.abc import Mapping
from typing import Any

from auction_core._api.errors import AuctionError, DataError
from auction_core._config.document import Source
from auction_core._config.plan import Plan, read_options
from auction_core._config.schema import Config
from auction_core._formats.opening import PathLike, display_name, is_url
from auction_core._formats.options import AnyOptions
from auction_core._formats.survey import Survey, check_columns, survey
from auction_core._formats.tables.grid import name_key
from auction_core._formats.tables.reading import Columns
from auction_core._formats.text.corpus import Corpus
from auction_core._recipes.evaluator import view_of
from auction_core._tasks.auction import Auction
from auction_core._tasks.in_parts import IN_PARTS, is_several
from auction_core._tasks.rows.config import TableData
from auction_core._tasks.rows.examination import examine_file
from auction_core._tasks.rows.texts import LABEL, TEXT
from auction_core._tasks.tagging.inputs import as_table

# Whether a task reads tagged text, a table (the rest), or whatever the file appears to be.
_READS_TAGS = {"tagging": True, "cloze": None}
_COLUMN_KEYS = ("target", "cluster", "weight")
_COLUMN_FACTS = ("name", "kind", "missing", "values")


def check_file(
    path: PathLike,
    *,
    config: Source | None = None,
    dictionary: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The `facts` of a file, a table's `columns`, and all `warnings` and `problems`.

    With a `config`, the file is read as that fit would read it.
    """
    if is_url(path):
        raise DataError(f"{display_name(path)} is a URL; check a copy of one file")
    if any(is_several(task, path) for task in IN_PARTS):
        raise DataError(f"{path} stands for several files; check one at a time")
    if config is None:
        plan, found = None, survey(path, read_options(AnyOptions, {}, settings or {}))
    else:
        plan = Auction(config, dictionary=dictionary, settings=settings)._plan
        section = plan.config.data
        options = AnyOptions(**section.model_dump(include=set(AnyOptions.model_fields)))
        options._tokenizer = plan.tokenizer
        found = survey(path, options, tagged=_READS_TAGS.get(plan.config.task, False))
        for key in _COLUMN_KEYS:
            for name in (
                names if isinstance(names := getattr(section, key, None), tuple) else [names]
            ):
                check_columns(found, {key: name})
    if isinstance(found.data, Corpus):
        _try_dictionaries(plan or Auction("ner", dictionary=dictionary)._plan, found.data, found)
    elif found.data is not None and not found.problems:
        _examine(found.data, plan, found)
    return {
        "facts": found.facts,
        "columns": [dict(zip(_COLUMN_FACTS, column, strict=True)) for column in found.columns],
        "warnings": found.warnings,
        "problems": found.problems,
    }


def _examine(columns: Columns, plan: Plan[Any] | None, found: Survey) -> None:
    """With no config, a file with a text and a label is taken as documents, and else as a table."""
    is_texts = {TEXT, LABEL} <= set(map(name_key, columns))
    plan = plan or Auction("documents" if is_texts else "table")._plan
    if not isinstance(plan.config.data, TableData):
        return
    try:
        training, ignored, leaks = examine_file(columns, plan)[1]
    except AuctionError:
        return  # It may be a file to predict on, which has no response.
    for line in filter(None, [*ignored, training.response.dependence]):
        key, _, fact = line.partition(": ")
        found.facts[key] = fact
    found.warnings += leaks


def _try_dictionaries(plan: Plan[Config], corpus: Corpus, found: Survey) -> None:
    """Dictionaries belong to plugins, so run one featurizer for each. It notes the coverage."""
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
    level = logger.level
    logger.addFilter(into_report)
    logger.setLevel(logging.INFO)
    try:
        for featurizer in users.values():
            list(featurizer.features(view))
    except AuctionError as error:
        found.problems.append(str(error))
    finally:
        logger.removeFilter(into_report)
        logger.setLevel(level)
