"""The look that the plots and the page share."""

import io
import warnings
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from matplotlib.typing import RcKeyType

INK, MUTED, FAINT = "#1d2733", "#5b6775", "#e4e8ed"
_PALETTE = (
    *("#2a6fbb", "#e8822a", "#2a9d78", "#c8405a", "#7d5cc6", "#c9a21a"),
    *("#35aed0", "#8c5a3c", "#d96fb5", "#6d9a2c", "#1f3f77", "#f0a08c"),
    *("#12615a", "#7a1f4b", "#a5a0e8", "#8795a5"),
)
_RC: "dict[RcKeyType, Any]" = {
    "font.size": 9,
    "text.color": INK,
    "text.usetex": False,
    "axes.edgecolor": "#b9c1cb",
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "svg.fonttype": "none",  # The browser then finds a font for any script.
    "svg.hashsalt": "auction",
}


class Plot(Figure):
    """A Figure that a notebook shows even though pyplot does not know of it."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


def styled() -> AbstractContextManager[Any]:
    return mpl.rc_context(_RC)


def as_svg(figure: Figure) -> bytes:
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image := io.BytesIO(), format="svg", dpi=160, metadata={"Date": None})
    return image.getvalue()


def colour(index: int) -> str:
    return _PALETTE[index % len(_PALETTE)]


def plain(text: str, most: int) -> str:
    """A user's words as a label: short, printable, and never read as mathematics."""
    text = "".join(character if character.isprintable() else "\ufffd" for character in text)
    if len(text) > most:
        tail = most // 3
        text = f"{text[: most - tail - 1]}…{text[-tail:]}"
    return text.replace("$", r"\$")
