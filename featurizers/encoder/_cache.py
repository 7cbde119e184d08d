"""Encoded text. That of training is kept on disk, and the oldest entries make way for new ones.

Much of a text can be recovered from its states, so those of a prediction stay in memory.
"""

import os
import sqlite3
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from threading import Lock

from auction_core import AuctionWarning, ConfigError

_FOLDER, _SIZE = "AUCTION_CACHE", "AUCTION_CACHE_GB"
_PREDICTIONS = "AUCTION_CACHE_PREDICTIONS"
_DISK_GB, _MEMORY_GB = 10.0, 0.5
_WAIT_SECONDS = 120
_is_training = ContextVar("is_training", default=False)


class Cache:
    """Bytes by key, in SQLite, which lets processes share it. Without a file it is in memory."""

    def __init__(self, path: Path | None, gigabytes: float) -> None:
        self._lock, self._path = Lock(), path
        try:
            self._open(path, gigabytes)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def get(self, key: bytes) -> bytes | None:
        with self._lock:
            try:
                query = self._db.execute("SELECT value FROM states WHERE key = ?", [key])
                return next((value for (value,) in query.fetchall()), None)
            except sqlite3.Error as error:
                self._give_up(error)
                return None

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with self._lock:
            try:
                with self._db:
                    self._db.executemany(
                        "INSERT OR IGNORE INTO states VALUES (?, ?)", entries.items()
                    )
                    while self._used() > self._limit and self._db.execute(_EVICT).rowcount:
                        pass
            except sqlite3.Error as error:
                self._give_up(error)

    def _open(self, path: Path | None, gigabytes: float) -> None:
        if path is not None:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._limit = gigabytes * 1e9
        self._db = sqlite3.connect(path or ":memory:", _WAIT_SECONDS, check_same_thread=False)
        self._db.executescript(  # With a write-ahead log, even a reader would make files.
            "PRAGMA page_size = 16384; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS states (key BLOB PRIMARY KEY, value BLOB)"
        )

    def _used(self) -> int:
        return self._db.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()[0]

    def _give_up(self, error: Exception) -> None:
        """A cache that is full, read-only or damaged costs time, and must not stop the work."""
        warnings.warn(
            f"cannot use the encoders' cache {self._path} ({error}), so text may be encoded more "
            f"than once; delete it, or set {_FOLDER} to another folder",
            AuctionWarning,
            stacklevel=2,
        )
        self._open(None, _MEMORY_GB)


_EVICT = "DELETE FROM states WHERE rowid IN (SELECT rowid FROM states ORDER BY rowid LIMIT 16)"


@contextmanager
def training() -> Iterator[None]:
    """What is encoded within the block is training text, which may go to disk."""
    before = _is_training.set(True)
    try:
        yield
    finally:
        _is_training.reset(before)


def caches() -> list[Cache]:
    """The caches to read, as the environment asks. Only the first is to be written."""
    size, memory = os.environ.get(_SIZE) or str(_DISK_GB), _in_memory(os.getpid())
    if not size.replace(".", "", 1).isdecimal():
        raise ConfigError(f"{_SIZE} must be a number of gigabytes, not {size!r}")
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "feature-auction")
    try:
        path = Path(os.environ.get(_FOLDER) or home, "encoded.sqlite").expanduser()
    except RuntimeError:  # There is no home folder.
        return [memory]
    writes = _is_training.get() or os.environ.get(_PREDICTIONS) == "1"
    if not float(size) or not (writes or os.access(path, os.R_OK)):
        return [memory]
    disk = _on_disk(path, float(size), os.getpid())
    return [disk] if writes else [memory, disk]


# A forked process must not share its parent's connection.
@lru_cache(maxsize=1)
def _on_disk(path: Path, gigabytes: float, _process: int) -> Cache:
    return Cache(path, gigabytes)


@lru_cache(maxsize=1)
def _in_memory(_process: int) -> Cache:
    return Cache(None, _MEMORY_GB)
