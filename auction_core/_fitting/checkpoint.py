"""The checkpoint file: a ledger, with the config and the data that it belongs to."""

import logging
import warnings
from pathlib import Path
from typing import Any

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._engine.transcript import Transcript
from auction_core._formats.archive import read_archive, write_archive
from auction_core._ledger import Ledger

_KIND, _VERSION = "checkpoint", 1


def open_checkpoint(path: Path, config: dict[str, Any], fingerprint: str) -> Transcript:
    """A Transcript that replays the file if it exists, and saves to it as the run goes on."""
    owner = _owner(config, fingerprint)

    def save(ledger: Ledger) -> None:
        try:
            save_checkpoint(path, config, fingerprint, ledger)
        except (DataError, MemoryError) as error:
            cause = str(error) or f"cannot write {path}: out of memory"
            warnings.warn(f"{cause}; the run goes on without it", AuctionWarning, stacklevel=2)

    if not path.exists():
        return Transcript(None, save)
    meta, arrays, _ = read_archive(path, kind=_KIND, version=_VERSION)
    for part, expected in owner.items():
        if meta.get(part) != expected:
            raise DataError(
                f"the checkpoint {path} cannot be replayed: it is from a run with other {part}, "
                "or from another release; delete it to start over"
            )
    try:
        earlier = Ledger.restore(meta["experts"], meta["candidates"], arrays)
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(f"the checkpoint {path} is damaged ({error!r}); delete it") from error
    logging.getLogger("auction").info("resuming %s, which has %d rounds", path, len(earlier))
    return Transcript(earlier, save)


def save_checkpoint(path: Path, config: dict[str, Any], fingerprint: str, ledger: Ledger) -> None:
    meta = _owner(config, fingerprint) | {
        "experts": ledger.experts,
        "candidates": ledger.candidates,
    }
    write_archive(path, kind=_KIND, version=_VERSION, meta=meta, arrays=ledger.arrays())


def _owner(config: dict[str, Any], fingerprint: str) -> dict[str, Any]:
    rules = {key: value for key, value in config["auction"].items() if key != "max_seconds"}
    return {"config": {**config, "auction": rules, "data": None}, "data": fingerprint}
