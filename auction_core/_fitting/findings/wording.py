"""An effect as a sentence in the user's own units."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from auction_core._fitting.findings.expansions import Expansion
from auction_core._formats.tables.dates import YEAR_SECONDS

_TIMES = {"year": YEAR_SECONDS, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class Outcome:
    changes: str
    """What an effect changes, with a place for the verb: "the hazard {verb}s"."""
    name: str
    label: str
    in_logs: bool

    def change(self, effect: float, low: float, high: float) -> str:
        """Such as "the odds of y = yes fall by 41% (30% to 50%)"."""
        verb = "rise" if low > 0 else "fall" if high < 0 else "change"
        ends = (effect, high, low) if verb == "fall" else (effect, low, high)
        if not self.in_logs:
            amount = "by {} ({} to {})".format(*(_amount(end, high - low, verb) for end in ends))
        elif (high > math.log(4) and verb != "fall") or (effect < -math.log(20) and high < 0):
            sign = -1 if verb == "fall" else 1
            ratios = (_ratio(math.exp(min(sign * end, 700))) for end in ends)
            amount = "by a factor of {} ({} to {})".format(*ratios)
        else:
            shares = [100 * math.expm1(end) for end in ends]
            width = min(abs(shares[2] - shares[1]), 99 if min(shares) > -99 else 9)
            amount = "by {}% ({}% to {}%)".format(*(_amount(s, width, verb) for s in shares))
        return f"{self.changes.format(verb=verb, name=self.name, label=self.label)} {amount}"


def _amount(value: float, width: float, verb: str) -> str:
    """To the digits that an interval of this width bears out."""
    digits = 1 - math.floor(math.log10(max(width, abs(value) * 1e-4, 1e-300)))
    value = value if verb == "change" else abs(value)
    sign = "+" * (verb == "change")
    if not -9 < digits < 7:
        return f"{value:{sign}.3g}"
    return f"{round(value, digits):{sign},.{max(digits, 0)}f}"


def _ratio(value: float) -> str:
    return f"{value:.1f}" if 1.1 < value < 10 else number(value, 3 if 1 < value < 10 else 2)


def number(value: float, digits: int = 4) -> str:
    """Without an exponent, unless it would be very long. A year has no comma."""
    if 10**digits <= abs(value) < 1e12:
        return f"{float(f'{value:.{digits + 2 * (digits > 2)}g}'):,.0f}"
    return f"{value:.{digits}g}"


def point(aspect: Expansion, at: int) -> str:
    """A value or a level, as the user would write it."""
    value = aspect.points[at]
    if isinstance(value, str):
        return value
    if aspect.aspect != "year":
        others = [float(own) for own in aspect.points if own != value]
        apart = (d for d in range(4, 16) if all(number(o, d) != number(value, d) for o in others))
        return number(value, next(apart, 16))
    time = datetime(1970, 1, 1) + timedelta(seconds=round((value - 1970) * YEAR_SECONDS))
    brief = float(aspect.points[-1]) - float(aspect.points[0]) < 0.02
    return str(time if brief else time.date())


def contrast(aspect: Expansion, start: int, end: int) -> str:
    if aspect.aspect == "gaps":
        return "where it is missing"
    if aspect.ranks is None:
        return f"for {point(aspect, end)} against {point(aspect, start)}"
    return f"from {point(aspect, start)} to {point(aspect, end)}"


def round_step(aspect: Expansion, spread: float) -> tuple[float, str]:
    """The largest of 1, 2 or 5 times a power of ten that is no more than `spread`, and in words."""
    size, unit = 1.0, ""
    if aspect.aspect == "year":
        unit = next((name for name in _TIMES if _TIMES[name] <= spread * YEAR_SECONDS), "second")
        size = _TIMES[unit] / YEAR_SECONDS
    power = 10.0 ** math.floor(math.log10(spread / size))
    count = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= spread / size)
    units = f" {unit}{'s' * (count != 1)}" * bool(unit)
    return count * size, f"{number(count)}{units} {'later' if unit else 'more'}"
