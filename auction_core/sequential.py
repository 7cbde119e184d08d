"""Alpha-investing on any stream of p-values, with the auction's bidders and prices."""

import math
import numbers
from dataclasses import dataclass

from auction_core._api.errors import ConfigError, DataError, PluginError
from auction_core._api.plugin import Account, Bidder
from auction_core._api.view import unknown
from auction_core._engine import bidders, pricing

__all__ = ["AlphaInvestor"]

_BIDDERS: dict[str, type[Bidder]] = {
    bidder.kind: bidder
    for bidder in (bidders.Finite, bidders.Geometric, bidders.Universal, bidders.Usual)
}
_SCHEDULES = ("bonferroni", "step-down")
_HIGHEST_BID = 0.25
_ROUNDING = 1e-9  # A schedule spends all its wealth, and its last level must not fall short.


@dataclass(slots=True)
class _Hypothesis:
    position: int
    p_value: float
    floor: float = 0.0
    """The level at which it was last refused."""


class AlphaInvestor:
    """Tests p-values one at a time, keeping `E[false discoveries] / (E[discoveries] + 1) <= alpha`.

    Wealth starts at `alpha`. Every test pays its bid, and a discovery earns `payout`.

    Args:
        alpha: The starting wealth, and the bound.
        payout: What a discovery earns. At most `alpha`, which is the default.
        bidder: A Bidder, or `usual`, `finite`, `universal` or `geometric`, which bid at most 0.25.
            Or `bonferroni`, which buys the level `alpha / hypotheses`; or `step-down`, which buys
            that times one more than the discoveries, and with `revisit` is the step-down
            Benjamini-Hochberg procedure.
        hypotheses: How many p-values will come, if that is known. The last two bidders need it.
    """

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        payout: float | None = None,
        bidder: Bidder | str = "usual",
        hypotheses: int | None = None,
    ) -> None:
        payout = alpha if payout is None else payout
        if not 0 < alpha < 1:
            raise ConfigError(f"alpha must lie between 0 and 1, not {alpha}")
        if not 0 <= payout <= alpha:
            raise ConfigError(f"payout must lie between 0 and alpha, not {payout}")
        if not (
            hypotheses is None or (isinstance(hypotheses, numbers.Integral) and hypotheses > 0)
        ):
            raise ConfigError(f"hypotheses must be a whole number above 0, not {hypotheses!r}")
        self._alpha, self._payout, self._hypotheses = alpha, payout, hypotheses
        self._bidder = _checked(bidder, hypotheses)
        self._wealth, self._refusals = alpha, 0
        self._discoveries: list[int] = []
        self._refused: dict[int, _Hypothesis] = {}

    @property
    def wealth(self) -> float:
        """What is left to bid."""
        return self._wealth

    @property
    def discoveries(self) -> tuple[int, ...]:
        """The positions in the stream, from 0, of the null hypotheses rejected so far."""
        return tuple(sorted(self._discoveries))

    def test(self, p_value: float) -> bool:
        """Bid on the next hypothesis, and return whether it is a discovery."""
        position = len(self._discoveries) + len(self._refused)
        if not (isinstance(p_value, numbers.Real) and 0 <= p_value <= 1):
            raise DataError(f"p-value {position} must be a number from 0 to 1, not {p_value!r}")
        if position == self._hypotheses:
            raise DataError(f"there are more than {position} p-values; raise `hypotheses`")
        hypothesis = _Hypothesis(position, float(p_value))
        found = self._round(hypothesis, self._hypotheses and self._hypotheses - position)
        if not found:
            self._refused[position] = hypothesis
        return found

    def revisit(self) -> tuple[int, ...]:
        """Bid again on the refused, in passes until one finds nothing; return the new discoveries.

        Raising a level from l to t costs (t - l) / (1 - l).
        """
        before = len(self._discoveries)
        while True:
            waiting, self._refusals = list(self._refused.values()), 0
            for at, hypothesis in enumerate(waiting):
                if self._round(hypothesis, len(waiting) - at):
                    del self._refused[hypothesis.position]
            if len(self._refused) == len(waiting):
                return tuple(sorted(self._discoveries[before:]))

    def _round(self, hypothesis: _Hypothesis, remaining: int | None) -> bool:
        floor = hypothesis.floor
        level = max(self._level_wanted(floor, remaining), floor)
        if pricing.price(level, floor) > self._wealth * (1 + _ROUNDING):
            level = pricing.level_bought(self._wealth, floor)
        self._wealth = max(self._wealth - pricing.price(level, floor), 0.0)
        if level == floor or hypothesis.p_value > level:
            hypothesis.floor = level
            self._refusals += 1
            return False
        self._discoveries.append(hypothesis.position)
        self._wealth += self._payout
        self._refusals = 0
        return True

    def _level_wanted(self, floor: float, remaining: int | None) -> float:
        if not isinstance(self._bidder, Bidder):
            steps = 1 + len(self._discoveries) * (self._bidder == "step-down")
            return steps * self._alpha / (self._hypotheses or 1)
        account = Account(wealth=self._wealth, refusals=self._refusals, remaining=remaining)
        bid = self._bidder.bid(account)
        if not 0 <= bid < math.inf:
            raise PluginError(f"the bidder {type(self._bidder).__name__} bid {bid}")
        return pricing.level_bought(min(bid, _HIGHEST_BID), floor)


def _checked(bidder: Bidder | str, hypotheses: int | None) -> Bidder | str:
    """A Bidder, or the name of a schedule of levels."""
    if isinstance(bidder, Bidder):
        return bidder
    if bidder in _BIDDERS:
        return _BIDDERS[bidder]()
    if bidder not in _SCHEDULES:
        raise ConfigError(unknown("bidder", str(bidder), [*_BIDDERS, *_SCHEDULES]))
    if hypotheses is None:
        raise ConfigError(f"the bidder {bidder!r} needs `hypotheses`, the number of p-values")
    return bidder
