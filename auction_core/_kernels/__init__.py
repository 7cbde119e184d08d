"""The inner loops of prediction, which Cython compiles when the package is installed.

A `.py` module with a `.pxd` beside it is compiled with the types that the `.pxd` gives, and runs
as plain Python in an install that had no C compiler. A `.pyx` module exists only if `COMPILED`;
without it, the evaluator computes the same recipes with NumPy.

No loop checks an index, so callers must pass ones that lie within their arrays.
"""

from importlib.util import find_spec

_NEED_A_COMPILER = "levels", "matrices", "sums", "tokens", "words"
COMPILED = all(find_spec(f"{__name__}.{name}") for name in _NEED_A_COMPILER)
