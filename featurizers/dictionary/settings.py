"""The presets, and the options that override them."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from auction_core import ConfigError

Preset = Literal["syntax", "meaning"]
Scaling = Literal["sqrt", "cca"]
Aspect = Literal["word", "left", "right"]
"""One of a word's vectors. The released arguments, flags and keys spell it `bundle`."""
Format = Literal["text", "columns", "table", "ngrams"]

MEMORY_GB = 2.0
_WIDEST_WINDOW = 20


@dataclass(frozen=True)
class Settings:
    """`positional` keeps each offset of the window apart; otherwise the window is one bag.

    `smoothing` is the power of the contexts' totals, and `weight` that of D in the word aspect.
    """

    window: int
    positional: bool
    vocabulary: int
    rank: int
    smoothing: float = 1.0
    weight: float = 1.0
    scaling: Scaling = "sqrt"
    bits: int = 8

    def __post_init__(self) -> None:
        for name in ("window", "vocabulary", "rank"):
            if getattr(self, name) < 1:
                raise ConfigError(f"{name} must be at least 1, not {getattr(self, name)}")
        if self.window > _WIDEST_WINDOW:
            raise ConfigError(f"window must be at most {_WIDEST_WINDOW}, not {self.window}")
        check_choice("scaling", self.scaling, get_args(Scaling))
        check_choice("bits", self.bits, (4, 8))

    @property
    def blocks(self) -> int:
        """How many word-by-word tables of counts there are."""
        return self.window if self.positional else 1


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ConfigError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def resolve(preset: str, options: dict[str, Any]) -> Settings:
    """The preset, with each option that is not None in place of its own value."""
    check_choice("preset", preset, get_args(Preset))
    if preset == "syntax":
        settings = Settings(window=2, positional=True, vocabulary=200_000, rank=100)
    else:
        settings = Settings(
            window=5, positional=False, vocabulary=50_000, rank=300, smoothing=0.75, weight=0.25
        )
    return replace(settings, **{key: value for key, value in options.items() if value is not None})
