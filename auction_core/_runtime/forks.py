"""polars hangs in a fork of a process that has used it, since its threads are not copied."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_SERVE = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
function, arguments = pickle.load(sys.stdin.buffer)
try:
    outcome = None, function(*arguments)
except Exception as error:
    outcome = error, None
pickle.dump(outcome, sys.stdout.buffer)
"""
_inherited: list[bool] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.append("polars" in sys.modules))


def polars_is_stuck() -> bool:
    return any(_inherited)


def with_polars(function: Callable[..., T], *arguments: Any) -> T:
    """Call a function that uses polars: here if that is safe, and else in a new interpreter."""
    if not polars_is_stuck():
        return function(*arguments)
    import pickle
    import subprocess

    call = pickle.dumps(sys.path) + pickle.dumps((function, arguments))
    command = [sys.executable, "-P", "-c", _SERVE]
    reply = subprocess.run(command, input=call, stdout=subprocess.PIPE, check=True).stdout
    error, result = pickle.loads(reply)
    if error:
        raise error
    return result
