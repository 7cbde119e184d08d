"""Resuming a run. Experts are seeded and learn only verdicts, so its ledger can replay it."""

import time
from collections.abc import Callable, Sequence

from auction_core._api.errors import DataError
from auction_core._engine.ruling import Ruling
from auction_core._engine.treasury import Lot
from auction_core._ledger import Ledger, Outcome

_SAVE_EVERY_SECONDS = 30.0


class Transcript:
    """The rounds of an earlier attempt, and where to save those of this one."""

    def __init__(
        self, earlier: Ledger | None = None, save: Callable[[Ledger], None] | None = None
    ) -> None:
        self._names = earlier.candidates if earlier else []
        self._columns = earlier.arrays() if earlier else {}
        self._save, self._saved_at = save, time.monotonic()

    def recall(self, done: int, lots: Sequence[Lot]) -> list[Ruling] | None:
        """The rulings of these lots, unless one must be tested again to rebuild the model."""
        rounds = slice(done, done + len(lots))
        if rounds.stop > len(self._names):
            return None
        if self._names[rounds] != [lot.offer.feature.name for lot in lots]:
            raise DataError(
                f"the checkpoint cannot be replayed: round {done + 1} differs from its own. It is "
                "from another release, or a plugin has changed or does not draw its randomness "
                "from view.rng; delete the checkpoint to start over"
            )
        outcomes, p_values = self._columns["outcome"][rounds], self._columns["p_value"][rounds]
        if Outcome.ACCEPTED in outcomes:
            return None
        found = zip(outcomes, p_values, self._columns["p_bound"][rounds], strict=True)
        return [Ruling(Outcome(int(o)), float(p), p_bound=float(b)) for o, p, b in found]

    def is_behind(self, ledger: Ledger) -> bool:
        """Whether the ledger has rounds that the earlier attempt did not reach."""
        return len(ledger) > len(self._names)

    def note(self, ledger: Ledger, *, now: bool = False) -> None:
        """Save the ledger from time to time, once it has passed the earlier one."""
        if self._save is None or not self.is_behind(ledger):
            return
        if now or time.monotonic() - self._saved_at >= _SAVE_EVERY_SECONDS:
            self._save(ledger)
            self._saved_at = time.monotonic()
