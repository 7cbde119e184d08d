"""Refusing work that cannot fit in memory, before the system kills the process for it."""

from contextlib import suppress
from pathlib import Path

import psutil

from auction_core._api.errors import ConfigError

_NEGLIGIBLE = 64 << 20


def free_bytes() -> int:
    """The least of the machine's free memory, a container's limit and the process's own."""
    process = psutil.Process()
    used, limits = process.memory_info(), [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # There is no such file, or it says "max".
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_bytes()) - used.rss)
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        limits.append(cap - used.vms)
    return max(min(limits), 0)


def fits(size: float) -> bool:
    return size <= _NEGLIGIBLE or size <= free_bytes()


def require(size: float, what: str, remedy: str) -> None:
    if not fits(size):
        raise ConfigError(
            f"{what} would need about {size / 1e9:.1f} GB of memory, and "
            f"{free_bytes() / 1e9:.1f} GB is free; {remedy}"
        )
