"""What the featurizers of tables share: the choice of columns, and the kind of each."""

import logging
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator

from auction_core import Feature, Featurizer, View


def _listed(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class OfColumns(Featurizer):
    """A featurizer that works on each column that suits it."""

    columns: Names | None = None
    """The columns to use. By default, all that are predictors."""
    exclude: Names = ()
    """Columns to leave out."""

    def _chosen(self, view: View, kinds: str) -> Iterator[tuple[Feature, Any]]:
        """Each chosen column whose numpy kind is among `kinds`, with its training values."""
        excluded = {view.column(name) for name in self.exclude}
        for name in view.columns if self.columns is None else self.columns:
            if (column := view.column(name)) not in excluded:
                values = view.values(column, sparse=True)
                if values.dtype.kind in kinds:
                    yield column, values


def note_ignored(view: View, why: str, names: Sequence[str]) -> None:
    """Name the columns that were passed over, once for all featurizers."""
    noted = view.state.setdefault("ignored columns", set())
    if names := [name for name in names if name not in noted]:
        noted.update(names)
        more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
        logging.getLogger("auction").info("ignored as %s: %s%s", why, ", ".join(names[:10]), more)
