"""The Cython extensions. All else about the package is in pyproject.toml."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGES = ("auction_core", "featurizers")
# `rows.pxd` is inlined in the others, so it is no module of its own.
SOURCES = [
    path if path.suffix == ".pyx" else path.with_suffix(".py")
    for package in PACKAGES
    for path in sorted(Path(package).rglob("*.p[xy][dx]"))
    if path.name != "rows.pxd" and (path.suffix == ".pyx" or path.with_suffix(".py").exists())
]
FLAGS = (
    []
    if sys.platform == "win32"
    else ["-O3", "-g0", "-fno-math-errno", "-fno-wrapv", "-Wno-attributes"]
)

extensions = cythonize(
    [
        Extension(".".join(path.with_suffix("").parts), [path.as_posix()], extra_compile_args=FLAGS)
        for path in SOURCES
    ],
    build_dir="build",
    compiler_directives={
        "annotation_typing": False,
        "boundscheck": False,
        "cdivision": True,
        "initializedcheck": False,
        "wraparound": False,
    },
)
for extension in extensions:
    extension.optional = True  # With no C compiler, the install goes on without it.

setup(ext_modules=extensions)
