"""The commands that show what is installed."""

import textwrap
from typing import Annotated

import typer

from auction_core._api.errors import ConfigError


def config(preset: Annotated[str, typer.Argument(help="Such as ner or table.")]) -> None:
    """Print a preset's YAML, as the start of a config of your own."""
    from auction_core._api.view import unknown
    from auction_core._config.presets import preset_names, preset_path

    if preset not in preset_names():
        raise ConfigError(unknown("preset", preset, preset_names()))
    print(preset_path(preset).read_text("utf-8"), end="")


def plugins() -> None:
    """List the installed components with their options, and any plugin that is broken."""
    from auction_core._config.registry import Registry

    registry = Registry()
    for role in ("featurizer", "expert", "bidder"):
        print(f"{role.upper()}S")
        for entry in (entry for entry in registry.entries() if entry.role == role):
            print(f"\n  {entry.component.kind}  ({entry.package.name} {entry.package.version})")
            print(_wrapped(entry.summary, 4))
            for name, field in entry.component.model_fields.items():
                default = field.get_default(call_default_factory=True)
                value = "required" if field.is_required() else f"default {_as_yaml(default)}"
                print(_wrapped(f"{name} ({value}) {field.description or ''}", 6, 8))
        print()
    print("TRANSFORMS\n")
    transforms = [entry for entry in registry.entries() if entry.role == "transform"]
    for package in sorted({entry.package.name for entry in transforms}):
        kinds = [entry.component.kind for entry in transforms if entry.package.name == package]
        print(_wrapped(f"{package}: {', '.join(kinds)}", 2, 4))
    if registry.broken:
        print("\nBROKEN\n")
        for name, reason in registry.broken.items():
            print(_wrapped(f"{name}: {reason}", 2, 4))


def _as_yaml(value: object) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    return (
        "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )


def _wrapped(text: str, indent: int, later: int | None = None) -> str:
    margins = {"initial_indent": " " * indent, "subsequent_indent": " " * (later or indent)}
    return textwrap.fill(" ".join(text.split()), 96, break_on_hyphens=False, **margins)  # type: ignore[arg-type]
