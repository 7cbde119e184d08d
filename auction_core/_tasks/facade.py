"""What the Python classes of the text tasks share: a config, and a model once it is fitted."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast

from auction_core._api.errors import AuctionError, ConfigError, DataError
from auction_core._formats.opening import PathLike
from auction_core._tasks.model import Model

if TYPE_CHECKING:
    from auction_core._config.document import Source
    from auction_core._plugins.registry import Plugin
    from auction_core._tasks.auction import RuleSource, Saveable

M = TypeVar("M", bound=Model)


class Facade(Generic[M]):
    """The arguments are those of `Auction`; with no config, the task's usual preset is used."""

    _task: ClassVar[str]
    _preset: ClassVar[str]
    _other_tasks: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        config: "Source | None" = None,
        *,
        dictionary: "PathLike | Saveable | None" = None,
        settings: Mapping[str, Any] | None = None,
        plugins: "Iterable[Plugin]" = (),
        rules: "RuleSource | None" = None,
    ) -> None:
        from auction_core._tasks.auction import Auction  # A loaded model does without it.

        self.config, self.dictionary = config, dictionary
        self.settings, self.plugins, self.rules = settings, plugins, rules
        config = self._preset if config is None else config
        self._auction = Auction(
            config, dictionary=dictionary, settings=settings, plugins=plugins, rules=rules
        )
        self._model: M | None = None
        if (task := self._auction._plan.config.task) not in (self._task, *self._other_tasks):
            raise ConfigError(f"{type(self).__name__} needs the task {self._task}, not {task}")

    @classmethod
    def load(cls, path: PathLike, *, plugins: "Iterable[Plugin]" = ()) -> Self:
        """Read a model that `save` or `auction fit` wrote."""
        model = Model.load(path, plugins=plugins)
        if (task := model._record.config["task"]) not in (cls._task, *cls._other_tasks):
            raise DataError(f"{path} is a {task} model, not a {cls._task} model.")
        loaded = cls.__new__(cls)
        loaded._model, loaded.config, loaded.plugins = cast(M, model), model._record.config, plugins
        loaded.dictionary = loaded.settings = loaded.rules = None
        return loaded

    @property
    def model(self) -> M:
        """The fitted Model, with its terms, ledger and summary."""
        if self._model is None:
            raise AuctionError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._model

    def save(self, path: PathLike) -> None:
        """Write the fitted model as one self-contained file."""
        self.model.save(path)

    def _repr_html_(self) -> str | None:
        return self._model._repr_html_() if self._model else None

    def _fit(self, data: Any, checkpoint: PathLike | None = None) -> Self:
        if not hasattr(self, "_auction"):
            raise AuctionError(
                f"a loaded model cannot be refitted; make a new {type(self).__name__}"
            )
        self._model = cast(M, self._auction.fit(data, checkpoint=checkpoint))
        return self
