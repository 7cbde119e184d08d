"""The base of everything that a plugin registers, and the encoding of its fields."""

import hashlib
import inspect
import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import PurePath
from types import FunctionType
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from auction_core._api.errors import PluginError

_PLAIN = (str, int, bool, type(None))


class Component(BaseModel):
    """A frozen set of options with a class-level `kind`, the name that configs and files use."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    kind: ClassVar[str]

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """A method that cannot take its arguments fails here, where its line is still known."""
        super().__pydantic_init_subclass__(**options)
        if cls.__module__.startswith("auction_core."):
            return
        for name, method in vars(cls).items():
            if isinstance(method, FunctionType) and not name.startswith("_"):
                _check_signature(cls, name, method)

    def __eq__(self, other: object) -> bool:
        # pydantic's own comparison fails on fields that hold arrays.
        return type(other) is type(self) and encode(self) == encode(other)

    def __hash__(self) -> int:
        return hash((type(self), repr(encode(self))))

    def __getstate__(self) -> dict[str, Any]:
        """Without its cached properties, which are quicker to make again than to send."""
        fields = {name: getattr(self, name) for name in _fields(type(self))}
        return super().__getstate__() | {"__dict__": fields}


def _check_signature(owner: type, name: str, method: FunctionType) -> None:
    bases = [base for base in owner.__mro__ if base.__module__.startswith("auction_core._api.")]
    due = next((vars(base)[name] for base in bases if name in vars(base)), None)
    if not isinstance(due, FunctionType) or due.__code__.co_flags & inspect.CO_VARARGS:
        return
    given = due.__code__.co_varnames[: due.__code__.co_argcount - len(due.__defaults__ or ())]
    try:
        inspect.signature(method).bind(*given)
    except TypeError:
        place = f"{method.__code__.co_filename}, line {method.__code__.co_firstlineno}"
        raise PluginError(
            f"{owner.__name__}.{name} must be defined as {name}({', '.join(given)}) ({place})"
        ) from None


def encode(value: Any, arrays: dict[str, np.ndarray] | None = None) -> Any:
    """Turn a field's value into strict JSON.

    An array becomes a digest of its content, and is stored under that digest in `arrays`.
    """
    if type(value) in _PLAIN:
        return value
    if type(value) is float and math.isfinite(value):
        return value
    if isinstance(value, np.generic):
        return encode(value.item())
    if isinstance(value, float):
        return value if math.isfinite(value) else {"$float": repr(value)}
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, tuple | list):
        return [item if type(item) in _PLAIN else encode(item, arrays) for item in value]
    if isinstance(value, BaseModel):
        return {name: encode(getattr(value, name), arrays) for name in _fields(type(value))}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        digest = hashlib.sha256(f"{value.dtype.str}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        key = digest.hexdigest()[:24]
        if arrays is not None:
            arrays[key] = value
        return {"$array": key}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"$map": [[key, encode(item, arrays)] for key, item in value.items()]}
    raise TypeError(
        f"a field holds a {type(value).__name__}, which cannot be saved; use numbers, strings, "
        "tuples, numeric arrays, dicts with string keys or pydantic models of these"
    )


@lru_cache(maxsize=1024)
def _fields(model: type[BaseModel]) -> tuple[str, ...]:
    return tuple(model.model_fields)


def decode(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """Undo `encode`, leaving nested models as dicts for pydantic to validate."""
    if isinstance(value, list):
        return [item if type(item) in _PLAIN else decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    if "$float" in value:
        return float(value["$float"])
    items = value["$map"] if "$map" in value else value.items()
    return {key: decode(item, arrays) for key, item in items}
