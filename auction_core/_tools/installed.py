"""The presets and the components that a config may use."""

from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from auction_core._api.errors import ConfigError, PluginError
from auction_core._api.view import unknown
from auction_core._config.json_schema import json_schema
from auction_core._config.presets import preset_names, preset_path
from auction_core._plugins.registry import ROLES, Entry, Registry
from auction_core._tasks.catalog import TASKS, model_type


def preset_text(name: str) -> str:
    """A preset's YAML."""
    if name not in preset_names():
        raise ConfigError(unknown("preset", name, preset_names()))
    return preset_path(name).read_text("utf-8")


def config_schema() -> dict[str, Any]:
    """The JSON Schema of a config, with the options of every installed component."""
    return json_schema(Registry(), {task: model_type(task)._config_type for task in TASKS})


def installed_plugins() -> dict[str, Any]:
    """The `components` by role, and the reason for each plugin or kind that is `broken`."""
    registry = Registry()
    components: dict[str, list[dict[str, Any]]] = {role: [] for role in ROLES}
    entries = registry.entries()
    reasons = [f"{name}: {reason}" for name, reason in registry.broken.items()]
    for entry in entries:
        components[entry.role].append(_component(entry))
        try:
            registry.find(ROLES[entry.role], entry.component.kind)
        except PluginError as error:  # Such as a kind that two classes claim.
            reasons.append(str(error))
    return {"components": components, "broken": list(dict.fromkeys(reasons))}


def _component(entry: Entry) -> dict[str, Any]:
    return {
        "kind": entry.component.kind,
        "package": entry.package.name,
        "version": entry.package.version,
        "summary": entry.summary,
        "suffixes": list(getattr(entry.component, "suffixes", ())),
        "options": {name: _option(field) for name, field in entry.component.model_fields.items()},
    }


def _option(field: FieldInfo) -> dict[str, Any]:
    return {
        "required": field.is_required(),
        "default": None if field.is_required() else field.get_default(call_default_factory=True),
        "choices": _choices(field.annotation),
        "help": field.description or "",
    }


def _choices(annotation: Any) -> list[Any]:
    """The values of a Literal, or of a tuple of them."""
    if get_origin(annotation) is tuple:
        return _choices(get_args(annotation)[0])
    return list(get_args(annotation)) if get_origin(annotation) is Literal else []
