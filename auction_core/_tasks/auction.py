"""The Python entry point: a checked config that can be fitted to data."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy, deepcopy
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias, runtime_checkable

from auction_core._api.errors import ConfigError
from auction_core._config.document import Document, Source
from auction_core._config.plan import make_plan
from auction_core._config.rules.planning import with_rules
from auction_core._fitting.selection import Selector, without_findings
from auction_core._formats.opening import PathLike, is_url
from auction_core._formats.output import check_output
from auction_core._plugins.registry import Plugin, Registry
from auction_core._runtime.threads import library_threads, own_threads
from auction_core._tasks.catalog import TASKS, model_type, trainer
from auction_core._tasks.folds import splits
from auction_core._tasks.in_parts import IN_PARTS, context_for
from auction_core._tasks.model import Model

if TYPE_CHECKING:
    import pandas as pd

RuleSource: TypeAlias = Source | Sequence[Source]


@runtime_checkable
class Saveable(Protocol):
    """An AttributeDictionary, which the core knows only as something that can be saved."""

    def save(self, path: PathLike) -> None: ...


class Auction:
    """A config, checked in full on construction.

    Args:
        config: A preset's name, the path of a YAML file, or a mapping of the same shape.
        dictionary: An attribute dictionary, or the path of one or of other word vectors.
        settings: Dotted keys that override the config, such as `{"auction.alpha": 0.01}`.
        plugins: Component classes, or Python files of them, to use as if they were installed.
        rules: The path of a file of rules, a mapping of the same shape, or a list of these.
    """

    def __init__(
        self,
        config: Source,
        *,
        dictionary: PathLike | Saveable | None = None,
        settings: Mapping[str, Any] | None = None,
        plugins: Iterable[Plugin] = (),
        rules: RuleSource | None = None,
    ) -> None:
        self._document, self._registry = Document(config), Registry(plugins)
        self._in_memory = dictionary if isinstance(dictionary, Saveable) else None
        if dictionary is not None and self._in_memory is None:
            self._document.set("dictionary", dictionary)
        if rules is not None:
            self._document.set("rules", rules if isinstance(rules, list | tuple) else [rules])
        for key, value in (settings or {}).items():
            self._document.set(key, value)
        self._make_plan()

    def _make_plan(self) -> None:
        if self._in_memory is not None:
            # Featurizers take paths. The folder lasts as long as this object does.
            self._scratch = tempfile.TemporaryDirectory()
            self._in_memory.save(path := Path(self._scratch.name, "in-memory.dict"))
            self._document.set("dictionary", path)
        plan = make_plan(
            self._document, self._registry, TASKS, lambda task: model_type(task)._config_type
        )
        self._plan = with_rules(plan, self._document) if "rules" in self._document.data else plan

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_scratch"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._in_memory is not None:
            self._document = deepcopy(self._document)
            self._make_plan()

    @classmethod
    def from_yaml(
        cls,
        path: PathLike,
        *,
        dictionary: PathLike | Saveable | None = None,
        settings: Mapping[str, Any] | None = None,
        plugins: Iterable[Plugin] = (),
        rules: RuleSource | None = None,
    ) -> Self:
        """Read the config from a file, even one that is named like a preset."""
        return cls(
            Path(path), dictionary=dictionary, settings=settings, plugins=plugins, rules=rules
        )

    @property
    def files(self) -> list[Path]:
        """Every file that the config names, so that no output need overwrite one."""
        return self._plan.files()

    def fit(
        self,
        data: Any = None,
        *,
        checkpoint: PathLike | None = None,
        stability: int | None = None,
        scheduler: Any = None,
        memory: str | float | None = None,
    ) -> Model:
        """Hold the auction on data in memory, on the file at a path, or else on `data.train`.

        The run is saved to `checkpoint` as it goes, and resumed from it if it exists. Ctrl-C ends
        the auction and returns the model so far. If a plugin fails, the PluginError has that
        model as its `model`. `stability` is a number of further runs, each on half of a table, that
        count how often each column is used.

        With `scheduler` or `memory` the rows lie in parts on disk. `scheduler` is the address of a
        Dask scheduler, "local", "local:N" or a Client. `memory` is a cap, such as "4GB".
        """
        config, data = self._plan.config, self._training(data)
        if stability is not None and config.task != "table":
            raise ConfigError(f"stability is for the columns of a table, not for {config.task}")
        if stability is not None and not (isinstance(stability, Integral) and stability >= 2):
            raise ConfigError(f"stability needs at least 2 runs, not {stability}")
        if checkpoint is not None:
            inputs = [data if isinstance(data, Path) else None, *self.files]
            check_output(checkpoint, inputs=inputs)
        if (
            context := context_for(config.task, data, scheduler, memory)
        ) and config.task not in IN_PARTS:
            raise context.refuse(f"the task {config.task}")
        selector = Selector(
            self._plan,
            None if checkpoint is None else Path(checkpoint),
            stability or 0,
            context=context,
        )
        with (
            context or nullcontext(),
            _threads(config.task, config.auction.threads),
            selector.rescue,
        ):
            try:
                record = trainer(config.task)(data, selector)
            except BaseException:
                selector.rescue.keep()
                raise
        history = record.history.from_file(data.name if isinstance(data, Path) else None)
        model = model_type(config.task)(replace(record, history=history))
        model._readers = self._registry.direct_readers()
        if selector.fault:
            selector.fault.model = model
            raise selector.fault
        return model

    def cross_validate(
        self, data: Any = None, *, folds: int = 5, forward: str | None = None
    ) -> "pd.DataFrame":
        """A row of scores for each fold, from a whole auction on the other folds.

        A document, or a cluster of rows, is never split between folds. `forward` names a table's
        column of times: each fold is then a later period, scored by a fit to all that came before.
        """
        import pandas as pd

        rows, inner = {}, copy(self)
        inner._plan = without_findings(self._plan)
        pairs = splits(self._training(data), self._plan, folds, forward)
        for fold, (rest, own) in enumerate(pairs):
            logging.getLogger("auction").info("fold %d of %d", fold + 1, folds)
            if (model := inner.fit(rest)).stopped == "interrupted":
                raise KeyboardInterrupt
            rows[fold + 1] = dict(model.evaluate(own))
        return pd.DataFrame.from_dict(rows, "index").rename_axis("fold")

    def _training(self, data: Any) -> Any:
        data = self._plan.config.data.train if data is None else data
        if data is None:
            raise ConfigError("there is no training data: name a file, or set data.train")
        if is_url(data):
            return str(data)
        return Path(data) if isinstance(data, str | os.PathLike) else data


@contextmanager
def _threads(task: str, count: int | None) -> Iterator[None]:
    """A fit of a table or a tagger shares out its own work, so the count changes no ledger."""
    import scipy.linalg  # noqa: F401  It brings a BLAS of its own, which is to be bound too.

    shares_out = task in ("table", "tagging")
    with library_threads(count), own_threads(count) if shares_out else nullcontext():
        yield
