"""A plot that a family adds to the report, as plain data that a model file can keep."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Line(_Data):
    label: str = ""
    x: tuple[float, ...]
    y: tuple[float, ...]
    style: Literal["line", "dashes", "dots", "steps"] = "line"
    hue: int = 0
    """Lines that belong together share one."""
    intervals: tuple[tuple[float, float], ...] = ()


class Chart(_Data):
    name: str
    """For `Model.plot`. One named "calibration" takes the place of the usual plot."""
    title: str
    note: str
    x: str
    y: str
    lines: tuple[Line, ...]
    shares: bool = False
    """Its heights are shown as percentages."""
    diagonal: bool = False
    """Its two axes are alike, and the line where they are equal is drawn."""
