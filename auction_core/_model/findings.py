"""What a fit confirmed: the columns, words and rules that matter, each given all the others."""

from typing import Any

from auction_core._model.parts import Part

FIELDS = ("name", "columns", "label", "effect", "low", "high", "p_value", "q_value", "forced")
"""The columns of `Model.findings()`, before `contrast` and `sentence`."""


class Point(Part):
    """An effect against a reference, on the scale of the link, with its interval."""

    at: float | str
    """A value of the column, or a level."""
    effect: float
    low: float
    high: float


class Finding(Part):
    """One hypothesis: that the response does not depend on `columns`, given everything else."""

    name: str
    columns: tuple[str, ...]
    """A table's input columns, or the one word, phrase or rule."""
    rules: tuple[str, ...] = ()
    """The names of a table's rules, if it is about those and `columns` are what they read."""
    kind: str = ""
    """For a text, what sort of thing it is: "word", "phrase", "ending", "rule" and so on."""
    label: Any = None
    """The class that `effect` is about, where there are several."""
    effect: float | None = None
    """The change in the score, on the scale of the link, over `contrast`."""
    low: float | None = None
    high: float | None = None
    p_value: float
    q_value: float | None = None
    """The least false-discovery rate at which it is confirmed. A forced column has none."""
    forced: bool = False
    contrast: str = ""
    """What is compared, such as "from 25 to 52"."""
    sentence: str = ""
    """The effect and its interval in the user's units, without the name and with no full stop."""
    example: str | None = None
    curve: tuple[Point, ...] = ()
    """The effect at other values or levels."""

    @property
    def subjects(self) -> tuple[str, ...]:
        """What it is about. Of several, at least one matters."""
        return self.rules or self.columns

    def row(self) -> dict[str, Any]:
        """As plain data for JSON."""
        row = {key: getattr(self, key) for key in (*FIELDS, "contrast", "sentence")}
        return row | {"columns": list(self.columns)} | {"kind": self.kind, "example": self.example}


class Findings(Part):
    """The outcome of a fit's confirmation."""

    rate: float
    """The false-discovery rate of `confirmed`."""
    offered: int
    """The number of hypotheses that the rate is shared among."""
    unit: str = "column"
    """What a hypothesis is about, in the singular."""
    confirmed: tuple[Finding, ...] = ()
    """The strongest first."""
    forced: tuple[Finding, ...] = ()
    """Estimates that the user asked for. They were not selected, and have plain intervals."""
    unconfirmed: tuple[Finding, ...] = ()
    """Tested and not shown to matter, with plain intervals. `why` reads these."""
    notes: tuple[str, ...] = ()
    """Whole sentences that qualify the list."""

    @property
    def listed(self) -> tuple[Finding, ...]:
        return (*self.forced, *self.confirmed)

    def noting_sample(self, used: int, total: int, units: str) -> "Findings":
        note = f"The findings are those of a sample, {used:,} of the {total:,} {units}."
        return self if used == total else self.model_copy(update={"notes": (*self.notes, note)})
