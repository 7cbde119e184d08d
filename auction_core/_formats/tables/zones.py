"""Time zones. A column's times are held in UTC, or as the clock showed them if it names no zone."""

import numpy as np

from auction_core._api.errors import DataError

LOCAL = "local"
"""Stands for the zone of times that name none."""


def commonest(offsets: np.ndarray) -> str:
    """The offset from UTC that most times have, such as -07:00."""
    known, counts = np.unique(offsets[~np.isnat(offsets)], return_counts=True)
    if not len(known):
        return LOCAL
    minutes = int(known[counts.argmax()] / np.timedelta64(1, "m"))
    return "{}{:02}:{:02}".format("+-"[minutes < 0], *divmod(abs(minutes), 60))


def to_utc(clock: np.ndarray, zone: str) -> np.ndarray:
    """An hour that the clocks repeat is taken in standard time."""
    import pandas as pd

    try:
        zoned = pd.DatetimeIndex(clock).tz_localize(
            zone, ambiguous=np.zeros(len(clock), bool), nonexistent="shift_forward"
        )
    except (KeyError, ValueError):
        raise DataError(f"the time zone {zone!r} is unknown here; give times an offset") from None
    return zoned.tz_convert(None).to_numpy()


def fixed_offset(zone: str) -> float | None:
    """The seconds by which its clocks are ahead of UTC, unless that has changed since 1970."""
    months: np.ndarray = np.arange(12 * 68).astype("M8[M]").astype("M8[s]")
    offsets = np.unique((months - to_utc(months, zone)) / np.timedelta64(1, "s"))
    return float(offsets[0]) if len(offsets) == 1 else None


def offsets_at(utc: np.ndarray, zone: str) -> np.ndarray:
    import pandas as pd

    return pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy() - utc
