"""Folders: the files under one, and texts with a subfolder for each class."""

import os
from pathlib import Path

from auction_core._api.errors import DataError
from auction_core._formats.opening import PathLike, read_lines
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import FileProblems, Problems, quote_all
from auction_core._formats.tables.grid import CellGrid, object_array

_SYSTEM_FILES = ("Thumbs.db", "desktop.ini", "__MACOSX")


def read_folder(path: PathLike, options: GridOptions) -> CellGrid:
    """The files under each subfolder, labelled with its name. With no subfolders, no labels."""
    root = Path(path)
    files = files_under(root)
    labelled = [file for file in files if len(file.parts) > 1]
    texts, failures = [], []
    for file in labelled or files:
        try:
            texts.append("\n".join(read_lines(root / file, encoding=options.encoding)))
        except DataError as error:
            failures.append(str(error))
    if failures:
        raise FileProblems(failures)
    cells = {"text": object_array(texts)}
    grid = CellGrid("folder", cells, range(1, len(texts) + 1), Problems(str(path), "file"))
    own = {"file": object_array([file.as_posix() for file in labelled or files])}
    grid.own = lambda: own
    if labelled:
        own["label"] = cells["label"] = object_array([file.parts[0] for file in labelled])
        if loose := [file.name for file in files if len(file.parts) == 1]:
            grid.detected["skipped"] = f"{quote_all(loose)}, in no class's folder"
    return grid


def is_pattern(path: Path) -> bool:
    return any(mark in str(path) for mark in "*?[") and not os.path.lexists(path)


def files_under(root: Path) -> list[Path]:
    """Paths relative to `root`, in order, but for hidden files and those of the system."""
    try:
        # Listing the children first follows a class folder that is a link, as rglob would not.
        children = sorted(root.iterdir())
        below = [sorted(child.rglob("*")) if child.is_dir() else [child] for child in children]
        files = (path for paths in below for path in paths if path.is_file())
        found = [Path(*path.relative_to(root).parts) for path in files]
    except OSError as error:
        raise DataError(f"cannot read {error.filename}: {error.strerror}") from error
    return [f for f in found if not any(p.startswith(".") or p in _SYSTEM_FILES for p in f.parts)]
