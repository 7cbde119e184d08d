"""Whole fits of the table presets, on generated tables whose true formula is three columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from auction_core import Auction

from .tables import ratio_of_sums

HEADER = ["Preset", "Response", "Fits", "Ratio", "Signals found"]
_FITS, _ROWS, _SIGNALS = 50, 800, ("signal0", "signal1", "signal2")


def rows(scale: float, only: str) -> Iterator[list[str]]:
    fits = max(2, round(_FITS * scale))
    for preset in ("table", "table-boosted"):
        for response in ("A number, heteroscedastic", "Two classes"):
            if only in f"{preset} {response}":
                auction = Auction(preset)
                tables = (_table(seed, classes=response == "Two classes") for seed in range(fits))
                false, accepted, found = np.array([_counts(auction.fit(t)) for t in tables]).T
                ratio, error = ratio_of_sums(false, accepted + 1)
                estimate = f"{ratio:.3f} +- {error:.3f}"
                yield [f"`{preset}`", response, str(fits), estimate, f"{found.mean():.1f}"]


def _table(seed: int, *, classes: bool) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    table: dict[str, Any] = {name: rng.uniform(-1, 1, _ROWS) for name in _SIGNALS}
    score = 2 * sum(table.values())
    table |= {f"noise{at}": rng.normal(size=_ROWS) for at in range(3)}
    table["skewed"] = rng.lognormal(size=_ROWS)
    table["factor"] = [f"level {code}" for code in rng.integers(40, size=_ROWS)]
    if classes:
        return table | {"y": rng.random(_ROWS) < special.expit(score)}
    return table | {"y": score + (1 + np.abs(table["noise0"])) * rng.normal(size=_ROWS)}


def _counts(model: Any) -> tuple[int, int, int]:
    """The false acceptances, all of them, and the signals among them.

    Once the three are in, nothing can add to the model. Whatever else enters before them is
    counted as false too, though it may not be.
    """
    won = model.ledger.query("outcome == 'accepted'")["candidate"]
    found = int(won.isin(_SIGNALS).sum())
    return len(won) - found, len(won), found
