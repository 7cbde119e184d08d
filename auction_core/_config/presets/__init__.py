"""The presets: ordinary YAML files that are shipped with the package."""

from pathlib import Path

_FOLDER = Path(__file__).parent


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def preset_path(name: str) -> Path:
    return _FOLDER / f"{name}.yaml"
