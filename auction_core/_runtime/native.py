"""Machine code for the loops that serve a tagger, which are written as `tracing.py` describes.

numba would take seconds on a fresh install, and 100 MB in every process. LLVM alone compiles such
a loop in a few hundredths of a second. On Linux the code is also kept on disk, and a later process
maps it into memory without loading LLVM.
"""

import ctypes
import hashlib
import mmap
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from auction_core._runtime import tracing

Loop = Callable[..., None]

_DIGEST = hashlib.sha256().digest_size


@cache
def compiled(loop: Loop) -> Callable[..., None]:
    """`loop(code, ...)` as a function of its other parameters."""
    paths = list(_paths(loop))
    address, owner = next(filter(None, map(_mapped, paths)), None) or _compile(loop, paths)
    # These loops are too short to be worth releasing the GIL for.
    call: Any = ctypes.PYFUNCTYPE(None, *tracing.parameters(loop))(address)
    call.owner = owner
    return call


def _paths(loop: Loop) -> Iterator[Path]:
    """Where the code may be kept: in numba's folder if one is set, or else beside the bytecode."""
    if sys.platform == "linux":
        source = Path(loop.__code__.co_filename)
        folder = os.environ.get("NUMBA_CACHE_DIR") or source.with_name("__pycache__")
        with suppress(OSError):
            yield Path(folder, f"{source.stem}.{loop.__name__}.{_version(source)}.code")


@cache
def _version(source: Path) -> str:
    """A digest of all that the code depends on: its sources, and what the processor can do."""
    with Path("/proc/cpuinfo").open("rb") as lines:
        abilities = next((line for line in lines if line.startswith((b"flags", b"Features"))), None)
    if abilities is None:
        raise OSError("the processor's features are not known")
    texts = [Path(path).read_bytes() for path in (source, tracing.__file__, __file__)]
    return hashlib.sha256(b"".join([abilities, sys.version.encode(), *texts])).hexdigest()[:24]


def _mapped(path: Path) -> tuple[int, Any] | None:
    """A file holds the code and then its digest. Some systems refuse to run what a file holds."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC)
        if hashlib.sha256(memory[:-_DIGEST]).digest() == memory[-_DIGEST:]:
            return np.frombuffer(memory, np.uint8).ctypes.data, memory
    return None


def _compile(loop: Loop, paths: list[Path]) -> tuple[int, Any]:
    from llvmlite import binding

    if binding.llvm_version_info < (20,):
        binding.initialize()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):
        features = binding.get_host_cpu_features().flatten()
    module = binding.parse_assembly(tracing.traced(loop), binding.create_context())
    module.triple = binding.get_process_triple()
    module.verify()
    target = binding.Target.from_triple(module.triple)
    machine = target.create_target_machine(features=features, opt=1, jit=True)
    engine, objects = binding.create_mcjit_compiler(module, machine), []
    engine.set_object_cache(lambda _, made: objects.append(made))
    engine.finalize_object()
    for path in paths:
        made = binding.ObjectFileRef.from_data(objects[0])
        _keep(path, {part.name(): part.data() for part in made.sections() if part.size()})
    return engine.get_function_address(loop.__name__), engine


def _keep(path: Path, sections: dict[bytes, bytes]) -> None:
    """Code that needs a linker, as it does if it has a constant that is a float, is not kept."""
    texts = [data for name, data in sections.items() if name in (b".text", b".ltext")]
    if len(texts) != 1 or any(name.startswith(b".rel") for name in sections):
        return
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            (draft := Path(folder, path.name)).write_bytes(
                texts[0] + hashlib.sha256(texts[0]).digest()
            )
            draft.replace(path)
