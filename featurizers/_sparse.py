"""`scipy.sparse`, imported on first use. That takes long, and a tagger is served without it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scipy.sparse import csr_array as csr_array
    from scipy.sparse import issparse as issparse
else:

    def __getattr__(name: str) -> Any:
        if name not in ("csr_array", "issparse"):
            raise AttributeError(name)
        from scipy import sparse

        globals()[name] = found = getattr(sparse, name)
        return found
