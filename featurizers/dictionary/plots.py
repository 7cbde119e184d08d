"""The talk's pictures: chosen words on their two principal axes, and the singular values."""

import io
import warnings
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from auction_core import AuctionWarning, ConfigError, DataError
from auction_core.files import atomic_write
from auction_core.text import Tokenizer

_SETS = {
    "speech": {
        "nouns": "house,river,city,book,car,school,dog,idea",
        "verbs": "take,find,bring,write,build,give,keep,eat",
        "past tenses": "took,wrote,gave,went,became,knew",
        "adjectives": "large,small,new,strong,dark,important,happy",
        "adverbs": "quickly,often,slowly,never,usually,rarely",
        "prepositions": "in,on,from,with,under,between,into",
    },
    "names": {
        "men, formal": "Robert,William,James,Thomas,Michael,Richard,Edward,Joseph",
        "men, casual": "Bob,Bill,Jim,Tom,Mike,Rick,Ted,Joe",
        "women, formal": "Elizabeth,Margaret,Katherine,Susan,Jennifer,Patricia",
        "women, casual": "Liz,Peggy,Kate,Susie,Jenny,Patty",
    },
    "numbers": {
        "words": "two,three,four,five,six,ten,twelve,twenty,fifty",
        "digits": "2,3,4,5,6,10,12,20,50,100,1990,2005",
        "ordinals": "second,third,fourth,fifth,tenth,2nd,3rd,4th,10th",
    },
}
_FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#B07A00", "#333333", "#3D9BD1")
_MARKERS = "os^DvPX*"
_NEAR = 4.5
"""A label whose end is this far from its point, in typographic points, gets a line to it."""


class Points(NamedTuple):
    """The words of one group, and their vectors as (words, rank)."""

    labels: list[str]
    vectors: np.ndarray


class _Shown(Figure):
    """A Figure that a notebook shows even though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def parse_groups(specifications: Sequence[str]) -> dict[str, list[str]]:
    """Groups of words from `NAME=WORD,WORD` and from the names of ready-made sets."""
    groups: dict[str, str] = {}
    for specification in specifications:
        name, equals, words = specification.partition("=")
        if not equals and name not in _SETS:
            raise ConfigError(
                f"--group takes NAME=WORD,WORD,... or one of {', '.join(_SETS)}, not {name!r}"
            )
        groups |= {name: words} if equals else _SETS[name]
    return {
        name: [word.strip() for word in words.split(",") if word.strip()]
        for name, words in groups.items()
    }


def draw(groups: Mapping[str, Points], spectrum: np.ndarray | None) -> Figure:
    widths = [8.0] * bool(groups) + [5.0] * (spectrum is not None)
    figure = _Shown(figsize=(sum(widths), 6.5 if groups else 4), dpi=130, layout="constrained")
    panels = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    if spectrum is not None:
        panels[-1].plot(np.arange(1, len(spectrum) + 1), spectrum, ".-", color=_COLOURS[0])
        panels[-1].set(xlabel="Column", ylabel="Singular value", ylim=(0, None))
    if groups:
        _draw_words(figure, panels[0], groups)
    return figure


def _draw_words(figure: Figure, axes: Axes, groups: Mapping[str, Points]) -> None:
    places, shares = project(np.vstack([group.vectors for group in groups.values()]))
    labels: list[str] = []
    colours, handles = [], []
    for index, group in enumerate(groups.values()):
        own = places[len(labels) : len(labels) + len(group.labels)]
        colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
        handles.append(axes.scatter(own[:, 0], own[:, 1], s=22, color=colour, marker=marker))
        labels += group.labels
        colours += [colour] * len(own)
    axes.margins(0.14)
    axes.set_xlabel(f"First principal axis of these words ({shares[0]:.0%} of their variance)")
    axes.set_ylabel(f"Second axis ({shares[1]:.0%})")
    legend = figure.legend(
        handles, list(groups), loc="outside upper left", ncols=6, frameon=False, handletextpad=0
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # The labels are placed for this layout.
    _label(figure, axes, places, labels, colours)


def project(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (words, 2) principal components, and each one's share of the variance."""
    from sklearn.decomposition import PCA

    places, shares = np.zeros((len(vectors), 2)), np.zeros(2)
    if np.ptp(vectors, axis=0).any():
        count = min(2, *vectors.shape)
        pca = PCA(count, svd_solver="full")
        places[:, :count] = pca.fit_transform(vectors)
        shares[:count] = pca.explained_variance_ratio_
    return places, shares


def _label(
    figure: Figure, axes: Axes, places: np.ndarray, labels: list[str], colours: list[str]
) -> None:
    """Put each label at the nearest spot inside the axes that covers no point and no label."""
    scale = 72 / figure.dpi
    points = axes.transData.transform(places) * scale
    frame = axes.get_window_extent().get_points() * scale
    centres, halves = points, np.full_like(points, 3.0)
    for place, point, label, colour in zip(places, points, labels, colours, strict=True):
        text = axes.text(0, 0, label, fontsize=9, parse_math=False)
        half = np.array(text.get_window_extent().size) * scale / 2 + (1.5, 0.5)
        text.remove()
        offsets = _offsets(half)
        spots = point + offsets
        overlaps = np.all(np.abs(spots[:, None] - centres) < half + halves, axis=2).sum(axis=1)
        outside = np.any((spots - half < frame[0]) | (spots + half > frame[1]), axis=1)
        best = np.argmin(overlaps + 2 * outside)
        beside = np.hypot(*(np.abs(offsets[best]) - (half[0], 0))) < _NEAR
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 0}
        axes.annotate(
            label,
            tuple(place),
            tuple(offsets[best]),
            textcoords="offset points",
            arrowprops=None if beside else line,
            color=colour,
            fontsize=9,
            bbox={"pad": 0, "alpha": 0},  # The line then runs right up to the text.
            ha="center",
            va="center",
            parse_math=False,
        )
        centres, halves = np.vstack([centres, spots[best]]), np.vstack([halves, half])


def _offsets(half: np.ndarray) -> np.ndarray:
    """Where a label's centre may go: right of its point, left of it, then ever further around."""
    angles = np.append([0, np.pi], np.linspace(0, 2 * np.pi, 24, endpoint=False))
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    directions /= np.abs(directions).max(axis=1, keepdims=True)
    gaps = np.arange(3.5, 90, 3.5)
    return (directions * (half + gaps[:, None, None])).reshape(-1, 2)


def known_points(
    groups: Mapping[str, Sequence[str]],
    known: Container[str],
    tokenizer: Tokenizer,
    vectors_of: Callable[[Iterable[str]], np.ndarray],
) -> dict[str, Points]:
    """The known words of each group. Those that normalise alike share a point and a label."""
    points, unknown = {}, []
    for name, words in groups.items():
        alike: dict[str, list[str]] = {}
        for word, normal in zip(words, tokenizer.normalize(words), strict=True):
            if word in known:
                alike.setdefault(normal, []).append(word)
            else:
                unknown.append(word)
        if alike:
            labels = [", ".join(same[:3]) + ", …" * (len(same) > 3) for same in alike.values()]
            points[name] = Points(labels, vectors_of(alike))
    if groups and not points:
        raise DataError("the dictionary knows none of these words; choose others with --group")
    if unknown:
        message = f"left out of the plot, as the dictionary lacks them: {', '.join(unknown)}"
        warnings.warn(message, AuctionWarning, stacklevel=3)
    return points


def save(figure: Figure, path: Path) -> None:
    if (suffix := path.suffix.lower().lstrip(".")) not in _FORMATS:
        raise ConfigError(f"cannot write {path}: a plot's name must end in .png, .svg or .pdf")
    with atomic_write(path) as stream:
        figure.savefig(stream, format=suffix)
