"""The keys that the tasks on rows share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from auction_core._api.errors import ConfigError
from auction_core._config.presets import standard_use
from auction_core._config.schema import Config, Data, Use
from auction_core._engine.rules import Section
from auction_core._formats.options import GridOptions

UNSURE = "?"
FORCED = "data.force"
"""The name of the locked group that `data.force` stands for."""


def _listed(value: Any) -> Any:
    return (value,) if isinstance(value, str | int) else value


Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_listed)]
FamilyName: TypeAlias = Literal[
    "gaussian", "binomial", "multinomial", "poisson", "gamma", "tweedie", "ordinal", "cox"
]


class TableData(GridOptions, Data):
    target: str | None = Field(default=None, description="The response, if not the usual column.")
    cluster: str | tuple[str] | tuple[str, str] | None = Field(
        default=None,
        description="The column whose equal values mark rows that are dependent, or two such.",
    )
    dependence: bool = Field(
        default=True, description="Find the rows that depend on each other, and allow for it."
    )
    weight: str | None = Field(default=None, description="The column of case weights.")
    exclude: Names = Field(default=(), description="Columns that are never offered.")
    force: Names = Field(default=(), description="Columns that enter first, with no test.")

    def clusters(self) -> tuple[str, ...]:
        return (self.cluster,) if isinstance(self.cluster, str) else self.cluster or ()

    def roles(self) -> dict[str, str]:
        """The columns that are named for the family, by their keys."""
        return {}


class ResponseOptions(Section):
    """The part of the `model` section that every task on tables has."""

    family: FamilyName | str | Use | None = None
    """By default binomial for two values, multinomial for more labels, and otherwise gaussian."""
    final: str | Use | None = None
    """A plugin's final fit, in place of the task's own."""


class Abstention(Section):
    """The key of the `model` section that prediction may change, with no refit."""

    abstain: float = Field(default=0.0, ge=0, le=1)
    """A text whose likeliest label has a lower probability gets the label `?`."""

    def check_labels(self, labels: Sequence[Any]) -> None:
        if self.abstain and UNSURE in labels:
            raise ConfigError(f"this model cannot abstain, as {UNSURE!r} is one of its labels")


class RowConfig(Config):
    data: TableData = TableData()
    model: ResponseOptions = ResponseOptions()

    @model_validator(mode="after")
    def _lock_forced_columns(self) -> Self:
        if not self.data.force or FORCED in self.features:
            return self
        forced = standard_use("forced")
        group = Use(use=forced["use"], options={**forced["options"], "columns": self.data.force})
        rules = self.auction.model_copy(update={"locked": (FORCED, *self.auction.locked)})
        return self.model_copy(
            update={"features": {FORCED: group, **self.features}, "auction": rules}
        )
