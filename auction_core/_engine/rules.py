"""The rules of one auction, and how each expert is seated in it."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from auction_core._api.plugin import Bidder, Expert


class Section(BaseModel):
    """A part of the config. Its attribute docstrings are the help for its keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False
    )


class Rules(Section):
    """The keys of the `auction` section that are about bids and wealth."""

    alpha: float = Field(0.05, gt=0, lt=1)
    """The starting wealth of all experts together, and the bound on the false-discovery ratio."""
    payout: float | None = Field(None, ge=0)
    """What an acceptance earns. At most `alpha`, which is the default."""
    tax: float = Field(0.05, ge=0, le=1)
    """The fraction of each bid that the winner pays on top, to experts with `income: taxes`."""
    royalty: float = Field(0.4, ge=0, le=1)
    """The fraction of each payout that goes to experts with `income: payouts`."""
    passes: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field((0.25,), min_length=1)
    """The highest bid allowed in each pass. Rising ceilings let strong effects enter first."""
    revisit: bool = False
    """The default for each expert's `revisit`. With it, one that is added to a config with low
    early ceilings is heard at the later ones too."""
    min_bid: float = Field(1e-12, gt=0)
    """An expert that would bid less than this sits out."""
    batch: int = Field(1, ge=1)
    """The most rounds that are bid, sealed, before their verdicts and one refit."""
    max_rounds: int = Field(5_000_000, ge=0)
    """Stop after this many rounds."""
    max_terms: int | None = Field(None, ge=0)
    """Stop after this many acceptances."""
    max_seconds: float | None = Field(None, ge=0)
    """Stop after this long. The result then depends on the machine."""

    @model_validator(mode="after")
    def _payout_keeps_the_promise(self) -> Self:
        if self.payout is not None and self.payout > self.alpha:
            raise ValueError("payout must be at most alpha, or false discoveries go uncontrolled")
        return self


class Seating(Section):
    """The keys of an entry in the `experts` section that the engine acts on."""

    share: float | None = Field(default=None, ge=0)
    """The expert's part of the starting wealth: by default 1, or 0 if it has an `income`."""
    income: Literal["taxes", "payouts"] | None = None
    """Also receive a part of the taxes on bids, or of the royalty on payouts."""
    spawn: bool = False
    """Start a copy with its own account for each accepted term. Needs `income: payouts`."""
    revisit: bool = False
    """Offer refused candidates again in each later pass."""
    from_pass: int = Field(default=1, ge=1)
    """Sit out until this pass."""
    max_rows: int | None = Field(default=None, ge=1)
    """Take no part if the data has more rows than this."""
    order: Literal["newest", "oldest"] = "newest"
    """Which reaction to offer from first: `newest` searches depth first."""

    @property
    def starting_share(self) -> float:
        return float(self.income is None) if self.share is None else self.share

    @model_validator(mode="after")
    def _copies_live_on_payouts(self) -> Self:
        if self.spawn and (self.income != "payouts" or self.share):
            raise ValueError("spawn needs `income: payouts` and no share")
        return self


@dataclass(frozen=True)
class Entrant:
    """An expert as the config enters it."""

    name: str
    expert: Expert
    bidder: Bidder
    seating: Seating
    counted: bool = True
    """Whether its acceptances count towards `max_terms`."""
