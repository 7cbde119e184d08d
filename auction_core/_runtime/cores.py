"""How much of the machine this process may use."""

import os


def usable_cores() -> int:
    """The cores that a container's quota leaves, or fewer if `OMP_NUM_THREADS` says so.

    joblib and Dask set that variable in their workers.
    """
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cpu_count(), int(asked)) if asked.isdecimal() and int(asked) else cpu_count()
