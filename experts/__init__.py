"""The built-in experts. Each module lists its classes in COMPONENTS; configs name them by kind."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from auction_core import hookimpl

_KINDS = {
    "experts._pieces": "centred.v1",
    "experts.bands": "stairs.v1",
    "experts.bumps": "bump.v1",
    "experts.calibration": "powers.v1",
    "experts.kernel": "gaussians.v1",
    "experts.pca": "projection.v1",
    "experts.segments": "hinge.v1 step.v1",
}
"""Where some kinds lie, so that a model which has no others is read without importing the rest."""


@hookimpl
def auction_components(role: str | None, kind: str | None) -> list[Any]:
    if role is not None:
        return [import_module(module) for module, kinds in _KINDS.items() if kind in kinds.split()]
    names = [module.name for module in iter_modules(__path__) if module.name[0] != "_"]
    modules = [import_module(f"{__name__}.{name}") for name in names]
    return [component for module in modules for component in module.COMPONENTS]


__all__: list[str] = []
