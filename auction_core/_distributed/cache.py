"""A worker's side of a fit: it runs programs on its parts, and holds what they leave behind."""

import tempfile
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from auction_core._distributed.program import PART, Instruction, Program, Ref, beside, replaced
from auction_core._distributed.spool import ByteLayout, Partition, mapped

_NARROW_BYTES = 16  # for each row. Values this narrow are the ones that are rewritten most often.


class PartCache:
    """Values are held in memory up to `budget` bytes in all, and beyond that in files."""

    def __init__(self, parts: Path | None, within: Path, threads: int, budget: float) -> None:
        """`parts` is the driver's spool, if it can be read from here."""
        self._scratch = tempfile.TemporaryDirectory(prefix="auction-", dir=within)
        self._folder = Path(self._scratch.name)
        self._parts, self._budget = parts or self._folder, budget
        self._threads = ThreadPoolExecutor(threads)
        self._stores: dict[int, _Store] = {}

    def receive(self, number: int, files: dict[str, bytes]) -> None:
        folder = self._parts / str(number)
        folder.mkdir(exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)

    def run(self, program: Program, numbers: Sequence[int]) -> list[list[Any]]:
        """The answers of each of the given parts."""
        for number in numbers:
            self._stores.setdefault(number, _Store(self._folder / f"{number}-"))
        budget = self._budget / len(self._stores)
        jobs = [self._threads.submit(self._run, program, number, budget) for number in numbers]
        try:
            return [job.result() for job in jobs]
        finally:
            wait([job for job in jobs if not job.cancel()])

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._stores.clear()
        self._scratch.cleanup()

    def _run(self, program: Program, number: int, budget: float) -> list[Any]:
        store, part = self._stores[number], Partition(self._parts, number)
        store.keep_only({*program.stored, *program.last_uses})
        values: dict[int, Any] = {PART.number: part}

        def value_of(ref: Ref) -> Any:
            if ref.number not in values:
                values[ref.number] = store.get(ref.number)
            return values[ref.number]

        for step in program.steps:
            args, wanted = replaced(step.args, Ref, value_of), step.number in program.stored
            if not (wanted and store.widened(step, args)):
                with np.errstate(all="ignore"):  # The driver's own settings do not reach here.
                    values[step.number] = step.function(*args, **step.options)
                if wanted:
                    store.put(step.number, values[step.number])
            for need in step.needs:
                if program.last_uses[need] == step.number and need not in program.answers:
                    values.pop(need, None)
        store.keep_only(set(program.stored))
        store.spill(budget, part.rows)
        part.notes.clear()  # They refer to the part, whose maps would outlive this call.
        return [value_of(Ref(number)) for number in program.answers]


class _File:
    """Is deleted with the last value that lies in it."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, 0
        weakref.finalize(self, path.unlink, missing_ok=True)

    def append(self, value: np.ndarray, layout: ByteLayout) -> None:
        with self.path.open("ab") as stream:
            layout.write(value, stream)
        self.size += value.nbytes


class _Spilt(NamedTuple):
    file: _File
    layout: ByteLayout


class _Store:
    """The values of one part."""

    def __init__(self, prefix: Path) -> None:
        self._prefix, self._written = prefix, 0
        self._values: dict[int, np.ndarray | _Spilt] = {}

    def get(self, number: int) -> np.ndarray:
        if isinstance(held := self._values[number], np.ndarray):
            return held
        return held.layout.view(mapped(held.file.path))

    def put(self, number: int, value: np.ndarray) -> None:
        # A view would keep hold of all that it is a view of.
        self._values[number] = value if value.flags.owndata else value.copy("K")

    def spill(self, budget: float, rows: int) -> None:
        """The wide values go first, and then the oldest: a young one is likely to die soon."""
        held = {
            number: value
            for number, value in self._values.items()
            if isinstance(value, np.ndarray) and value.dtype != object and value.size
        }
        used = sum(value.nbytes for value in held.values())
        for number in sorted(held, key=lambda at: held[at].nbytes <= _NARROW_BYTES * rows):
            if used <= budget:
                return
            self._written += 1
            file = _File(Path(f"{self._prefix}{self._written}"))
            file.append(held[number], layout := ByteLayout.of(held[number]))
            self._values[number], used = _Spilt(file, layout), used - held[number].nbytes

    def widened(self, step: Instruction, args: Sequence[Any]) -> bool:
        """Do a `beside` by adding columns to the end of a file, if its first block fills one."""
        held = self._values.get(step.args[0].number) if step.function is beside else None
        if not isinstance(held, _Spilt):
            return False
        file, layout = held
        if layout.order != "F" or file.size != args[0].nbytes:
            return False
        file.append(args[1].astype(layout.dtype, copy=False), layout)
        rows, width = layout.shape
        wider = layout._replace(shape=(rows, width + args[1].shape[1]))
        self._values[step.number] = _Spilt(file, wider)
        return True

    def keep_only(self, numbers: set[int]) -> None:
        self._values = {key: held for key, held in self._values.items() if key in numbers}
