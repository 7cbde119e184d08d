"""Keeps the rounds of an auction through whatever goes wrong after them."""

import logging
import os
import tempfile
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from auction_core._api.errors import AuctionWarning
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._engine.interrupt import deferred_interrupt
from auction_core._fitting.finish import coefficients_of
from auction_core._ledger import INTERRUPTED, NO_MEMORY


class Rescue(ExitStack):
    """Spans one call to `fit`. If that ends badly, the run is left in a checkpoint."""

    def __init__(self, checkpoint: Path | None) -> None:
        super().__init__()
        self._checkpoint = checkpoint
        self._save: Callable[[Path], None] | None = None
        self._pressed: Callable[[], bool] = lambda: False
        self._entered = False

    def __enter__(self) -> Self:
        self._entered = True
        return self

    def watch(self, save: Callable[[Path], None]) -> None:
        """From now on there are rounds to keep, and `save` writes them to a path."""
        self._save = save

    def hold_interrupts(self) -> None:
        """The steps around the final fit are short, so the first Ctrl-C waits for them.

        Outside a `with` block nothing would give the signal back, so it is left alone.
        """
        self.close()
        if self._entered:
            self._pressed = self.enter_context(deferred_interrupt())

    def coefficients(
        self, selection: Selection, usual: FinalFit, chosen: FinalFit | None
    ) -> tuple[Coefficients, str | None]:
        """The final fit's result, or else the auction's own and why the fit was given up."""
        try:
            self.close()
            if self._pressed():
                raise KeyboardInterrupt
            return coefficients_of(selection, usual, chosen), None
        except KeyboardInterrupt:
            stopped, cause = INTERRUPTED, "was interrupted"
        except MemoryError:
            stopped, cause = NO_MEMORY, "ran out of memory"
        finally:
            self.hold_interrupts()
        self.keep()
        warnings.warn(
            f"the final fit {cause}, so the model has the auction's own coefficients, which "
            "usually predict less well",
            AuctionWarning,
            stacklevel=2,
        )
        return usual._unfitted(selection), stopped

    def keep(self) -> None:
        """Save the rounds to the checkpoint or, failing that, to a temporary file."""
        save, self._save = self._save, None
        if save is None:
            return
        for place in (lambda: self._checkpoint, _spare_path):
            with suppress(Exception):  # Nothing here may hide the fault that led to it.
                if path := place():
                    save(path)
                    advice = f"to resume, fit again with --checkpoint {path}"
                    logging.getLogger("auction").warning("the rounds so far are saved; %s", advice)
                    return


def _spare_path() -> Path:
    handle, name = tempfile.mkstemp(prefix="auction-", suffix=".checkpoint")
    os.close(handle)
    return Path(name)
