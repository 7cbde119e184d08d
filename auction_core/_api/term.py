"""A term of a model."""

from dataclasses import dataclass

from auction_core._api.feature import Feature


@dataclass(frozen=True)
class Term:
    """One discovery, or one locked Feature, less any columns that the model already spanned."""

    feature: Feature
    expert: str | None = None
    """None if it was locked."""
    round: int | None = None
    p_value: float | None = None
