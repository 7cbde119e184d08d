"""The commands that show what is installed."""

import json
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer

from auction_core._api.errors import ConfigError, PluginError

if TYPE_CHECKING:
    from auction_core._plugins.registry import Entry, Registry

_WIDTH = 96


def config(preset: Annotated[str, typer.Argument(help="Such as ner or table.")]) -> None:
    """Print a preset's YAML, as the start of a config of your own."""
    from auction_core._api.view import unknown
    from auction_core._config.presets import preset_names, preset_path

    if preset not in preset_names():
        raise ConfigError(unknown("preset", preset, preset_names()))
    print(preset_path(preset).read_text("utf-8"), end="")


def schema() -> None:
    """Print the JSON Schema of a config, which gives an editor completion."""
    from auction_core._config.json_schema import json_schema
    from auction_core._plugins.registry import Registry
    from auction_core._tasks.catalog import TASKS, model_type

    configs = {task: model_type(task)._config_type for task in TASKS}
    print(json.dumps(json_schema(Registry(), configs), indent=1))


def plugins() -> None:
    """List the installed components with their options, and any plugin that is broken."""
    from auction_core._plugins.registry import Registry

    registry = Registry()
    sections = {
        f"{role}s": [line for e in registry.entries() if e.role == role for line in _lines(e)]
        for role in ("featurizer", "expert", "bidder", "reader")
    }
    sections |= {"transforms": [*_transforms(registry)], "broken": [*_broken(registry)]}
    print("\n\n".join("\n".join([k.upper(), *lines]) for k, lines in sections.items() if lines))


def _lines(entry: "Entry") -> Iterator[str]:
    yield f"\n  {entry.component.kind}  ({entry.package.name} {entry.package.version})"
    if entry.summary:
        yield _wrapped(entry.summary, 4, 4)
    if suffixes := getattr(entry.component, "suffixes", ()):
        yield _wrapped(f"files: {' '.join(suffixes)}", 6, 8)
    for name, field in entry.component.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        notes = ["required" if field.is_required() else f"default {_as_yaml(default)}"]
        if choices := _choices(field.annotation):
            notes.append(f"from {', '.join(choices)}")
        yield _wrapped(f"{name} ({'; '.join(notes)}) {field.description or ''}", 6, 8)


def _choices(annotation: Any) -> list[str]:
    """The values of a Literal, or of a tuple of them."""
    if get_origin(annotation) is tuple:
        return _choices(get_args(annotation)[0])
    return list(map(_as_yaml, get_args(annotation))) if get_origin(annotation) is Literal else []


def _transforms(registry: "Registry") -> Iterator[str]:
    transforms = [entry for entry in registry.entries() if entry.role == "transform"]
    for package in sorted({entry.package.name for entry in transforms}):
        kinds = [entry.component.kind for entry in transforms if entry.package.name == package]
        yield "\n" + _wrapped(f"{package}: {', '.join(kinds)}", 2, 4)


def _broken(registry: "Registry") -> Iterator[str]:
    """Plugins that did not load, and kinds that cannot be used because two classes claim them."""
    from auction_core._plugins.registry import ROLES

    reasons = [f"{name}: {reason}" for name, reason in registry.broken.items()]
    for entry in registry.entries():
        try:
            registry.find(ROLES[entry.role], entry.component.kind)
        except PluginError as error:
            reasons.append(str(error))
    return ("\n" + _wrapped(reason, 2, 4) for reason in dict.fromkeys(reasons))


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
