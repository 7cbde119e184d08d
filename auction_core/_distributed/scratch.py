"""A temporary folder for parts. One that a killed process left behind is deleted by the next."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX, _LOCK = "auction-parts-", "lock"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name:
        if sys.platform == "win32":
            yield Path(name)
            return
        import fcntl

        for other in Path(name).parent.glob(f"{_PREFIX}*/{_LOCK}"):
            with suppress(OSError):  # It is in use, or is not ours.
                if other.parent.lstat().st_uid == os.getuid():
                    with other.open("r+b") as stream:
                        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        shutil.rmtree(other.parent)
        with (draft := Path(name, "unlocked")).open("wb") as stream:
            with suppress(OSError):  # Where there are no locks, it never looks abandoned.
                fcntl.flock(stream, fcntl.LOCK_EX)
                draft.rename(draft.with_name(_LOCK))
            yield Path(name)
