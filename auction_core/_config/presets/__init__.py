"""The presets: ordinary YAML files that are shipped with the package."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

_FOLDER = Path(__file__).parent


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def preset_path(name: str) -> Path:
    return _FOLDER / f"{name}.yaml"


def standard_use(name: str) -> dict[str, Any]:
    """A piece of config that names a plugin's featurizer, which the core's own code never does."""
    return YAML(typ="safe").load(_FOLDER / "fragments" / "uses.yaml")[name]
