"""The commands that show what is installed."""

import json
import textwrap
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from auction_core import tools

_WIDTH = 96


def config(preset: Annotated[str, typer.Argument(help="Such as ner or table.")]) -> None:
    """Print a preset's YAML, as the start of a config of your own."""
    print(tools.preset_text(preset), end="")


def schema() -> None:
    """Print the JSON Schema of a config, which gives an editor completion."""
    print(json.dumps(tools.config_schema(), indent=1))


def plugins() -> None:
    """List the installed components with their options, and any plugin that is broken."""
    found = tools.installed_plugins()
    transforms = found["components"].pop("transform")
    sections = {
        f"{role}s".replace("ys", "ies"): [line for item in items for line in _lines(item)]
        for role, items in found["components"].items()
    }
    sections["transforms"] = list(_by_package(transforms))
    sections["broken"] = ["\n" + _wrapped(reason, 2, 4) for reason in found["broken"]]
    print("\n\n".join("\n".join([k.upper(), *lines]) for k, lines in sections.items() if lines))


def _lines(component: dict[str, Any]) -> Iterator[str]:
    yield "\n  {kind}  ({package} {version})".format_map(component)
    if component["summary"]:
        yield _wrapped(component["summary"], 4, 4)
    if component["suffixes"]:
        yield _wrapped(f"files: {' '.join(component['suffixes'])}", 6, 8)
    for name, option in component["options"].items():
        notes = ["required" if option["required"] else f"default {_as_yaml(option['default'])}"]
        if option["choices"]:
            notes.append(f"from {', '.join(map(_as_yaml, option['choices']))}")
        yield _wrapped(f"{name} ({'; '.join(notes)}) {option['help']}", 6, 8)


def _by_package(components: list[dict[str, Any]]) -> Iterator[str]:
    for package in sorted({item["package"] for item in components}):
        kinds = [item["kind"] for item in components if item["package"] == package]
        yield "\n" + _wrapped(f"{package}: {', '.join(kinds)}", 2, 4)


def _as_yaml(value: object) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def _wrapped(text: str, first: int, later: int) -> str:
    return textwrap.fill(
        " ".join(text.split()),
        _WIDTH,
        initial_indent=" " * first,
        subsequent_indent=" " * later,
        break_on_hyphens=False,
    )
