"""A package to start a plugin from."""

import keyword
import re
from importlib.util import find_spec
from pathlib import Path
from string import Template

from auction_core._api.errors import ConfigError, DataError
from auction_core._formats.opening import PathLike
from auction_core._formats.output import atomic_write

_TEMPLATES = Path(__file__).parent / "template"
_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "config.yaml": "$name.yaml",
    "init.py": "src/$package/__init__.py",
    "experts.py": "src/$package/experts.py",
    "test_experts.py": "tests/test_experts.py",
}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")


def new_plugin(folder: PathLike) -> str:
    """Write an installable plugin with an expert, a config and tests. Its name is returned."""
    folder = Path(folder)
    name = folder.resolve().name
    names = {"name": name, "package": _package_for(name)}
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise DataError(f"{folder} is there already; choose a new name or an empty folder")
        for source, target in _FILES.items():
            text = Template((_TEMPLATES / f"{source}.txt").read_text("utf-8")).substitute(names)
            path = folder / Template(target).substitute(names)
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as stream:
                stream.write(text.encode())
    except OSError as error:
        raise DataError(f"cannot write {folder}: {error.strerror}") from error
    return name


def _package_for(name: str) -> str:
    """The import name, if it is one and would hide no other."""
    if not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name!r} cannot name a package: start with a letter, and use only ASCII letters, "
            "digits, and single - or _ between them"
        )
    package = name.lower().replace("-", "_")
    # A mere folder on the path has a spec with no origin, and hides nothing.
    installed = (spec := find_spec(package)) and spec.origin
    if installed or keyword.iskeyword(package) or package == "feature_auction":
        raise ConfigError(f"the name {package!r} is taken in this Python; try auction-{name}")
    return package
