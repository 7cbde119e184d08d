"""Plugins that are single Python files. One is run only when the user names it."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType

from auction_core._api.errors import PluginError, plugin_fault
from auction_core._plugins.discovery import Package

SUFFIX = ".py"
_PREFIX = "auction_plugin_file_"
in_use: list[Path] = []
"""The files that every config and model may draw on, as if they were installed."""


@contextmanager
def using_plugins(paths: Iterable[str | os.PathLike[str]]) -> Iterator[None]:
    """Within the block, the components of these Python files count as installed."""
    before, given = len(in_use), list(map(Path, paths))
    for path in given:
        loaded(path)  # A faulty file is reported whether or not anything needs it.
    in_use.extend(given)
    try:
        yield
    finally:
        del in_use[before:]


def loaded(path: Path) -> tuple[Package, ModuleType]:
    """The file as a package whose version is a digest of its text, and as a module."""
    if path.suffix != SUFFIX:
        raise PluginError(f"the plugin {path} is not a Python file; a file of YAML goes in --rules")
    try:
        source = path.read_bytes()
    except OSError as error:
        raise PluginError(f"cannot read the plugin {path}: {error.strerror}") from None
    version = hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:12]
    return Package(path.name, version), _run(path.resolve(), source, version)


def is_file(package: str) -> bool:
    return package.endswith(SUFFIX)


@cache
def _run(path: Path, source: bytes, version: str) -> ModuleType:
    module = sys.modules[_PREFIX + version] = ModuleType(_PREFIX + version)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # It may import the files beside it, as a script may.
    try:
        exec(compile(source, path, "exec"), vars(module))
    except SyntaxError as error:
        raise PluginError(f"{error.filename}, line {error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise PluginError(f"the plugin {path.name} failed: {plugin_fault(error)}") from error
    finally:
        sys.path.remove(str(path.parent))
    import cloudpickle

    cloudpickle.register_pickle_by_value(module)  # Dask's workers could not import it.
    return module
