"""A rule as it is written, and as a fit takes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from auction_core._api.errors import ConfigError
from auction_core._api.feature import Transform
from auction_core._engine.rules import Section
from auction_core._recipes.matching import Matcher


def _strings(value: Any) -> Any:
    """Numbers are words too, when Python or a config has already read them as numbers."""
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    items = sorted(items) if isinstance(items, set | frozenset) else items
    return [str(item) if isinstance(item, int | float) else item for item in items]


Strings: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_strings)]
MATCHING = ("pattern", "words", "file", "ruler")


class RuleOptions(Section):
    """The mapping that a rule's name may stand for."""

    formula: str | None = None
    """An SQL expression in the columns of one row."""
    pattern: Strings = ()
    """A regular expression, or several."""
    words: Strings = ()
    """Words and phrases."""
    file: Path | None = None
    """A file with a word or a phrase on each line."""
    ruler: Path | None = None
    """A file of patterns for spaCy's EntityRuler."""
    use: str | None = None
    """The kind of a featurizer or a Transform."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Its own options."""
    column: Strings = ()
    """The columns to read, if not the text."""
    ignore_case: bool | None = None
    """By default words match in any letter case, and patterns as they are written."""
    label: Annotated[str, BeforeValidator(str)] | None = None
    """The label that a match suggests."""
    hard: bool = False
    """A match gets `label`, whatever the model says. The rule is not tested."""
    description: str = ""
    """A note for people."""

    @property
    def matches_text(self) -> bool:
        return any(getattr(self, key) for key in MATCHING)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [bool(self.formula), self.matches_text, bool(self.use)]
        if not any(kinds):
            raise ValueError(f"a rule needs one of formula, {', '.join(MATCHING)} or use")
        if sum(kinds) > 1:
            raise ValueError("a formula, a `use`, and patterns or words each need their own rule")
        if self.options and not self.use:
            raise ValueError("`options` are those of the component that `use` names")
        if self.formula and (self.column or self.ignore_case is not None):
            raise ValueError("a formula names its own columns, and has LOWER for letter case")
        if self.hard and not self.matches_text:
            raise ValueError("only a rule of patterns or words can be hard")
        if self.hard and self.label is None and (self.pattern or self.words or self.file):
            raise ValueError("a hard rule needs the `label` that it gives")
        return self


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str
    place: str
    """The file and the line."""
    options: RuleOptions
    matcher: Matcher | None = None
    transform: Transform | None = None
    """What `use` names, if it is a Transform. A featurizer makes one of the plan's groups."""

    def error(self, cause: object) -> ConfigError:
        return ConfigError(f"{self.place}: the rule {self.name!r}: {cause}")


def group_of(name: str) -> str:
    """The group that a rule's featurizer makes."""
    return f"rules.{name}"
