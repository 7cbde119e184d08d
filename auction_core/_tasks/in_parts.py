"""Whether a call works on its data part by part."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auction_core._formats.opening import format_suffix, is_url
from auction_core._formats.tables.folders import files_under, is_pattern
from auction_core._formats.tables.frames import is_dask_frame

if TYPE_CHECKING:
    from auction_core._distributed.context import ComputeContext

IN_PARTS = {
    "table": (".csv", ".tsv", ".tab"),
    "tagging": (".conll", ".iob", ".iob2", ".bio", ".bioes", ".conllu", ".conllup"),
}
"""The tasks that can work in parts, with the files whose folders can be read in no other way."""


def context_for(
    task: str, data: Any, scheduler: Any, memory: str | float | None
) -> "ComputeContext | None":
    """None if all the rows are to be held in memory."""
    if scheduler is None and memory is None and not is_several(task, data):
        return None
    from auction_core._distributed.context import (
        ComputeContext,  # A plain prediction does without these imports.
    )

    source = "a Dask frame" if is_dask_frame(data) else "a URL" if is_url(data) else "several files"
    if scheduler is None and is_dask_frame(data):  # A persisted frame is on a cluster already.
        from distributed import futures_of

        scheduler = next((future.client for future in futures_of(data)), None)
    return ComputeContext(scheduler, memory, source)


def is_several(task: str, data: Any) -> bool:
    if task not in IN_PARTS or not isinstance(data, str | os.PathLike):
        return task == "table" and is_dask_frame(data)
    if is_url(data):
        return True
    if not os.path.isdir(path := Path(data)):  # noqa: PTH112  Path's raises for a long name.
        return is_pattern(path)
    # A subfolder is a class of texts.
    files = [file for file in files_under(path) if not file.name.startswith("_")]
    return bool(files) and all(
        len(file.parts) == 1 and format_suffix(file) in IN_PARTS[task] for file in files
    )
