"""The JSON Schema of a config, with the options of every installed component."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, PydanticUserError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from auction_core._config.schema import Config
from auction_core._plugins.registry import Entry, Registry

_DRAFT = "http://json-schema.org/draft-07/schema#"  # the one that every editor knows
_REFERENCE = "#/definitions/{model}"
Schema = dict[str, Any]


class _Generator(GenerateJsonSchema):
    """Describes what may be written, which is wider than what a field ends up holding."""

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> Schema:
        inner = super().function_before_schema(schema)
        if inner.get("type") == "array" and "items" in inner:
            return {"anyOf": [inner["items"], inner]}
        if inner.get("type") == "object":
            return {"anyOf": [{"type": "string"}, {"type": "array"}, inner]}
        return inner

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        found = super().str_schema(schema)
        coerced = self._config.coerce_numbers_to_str
        return {**found, "type": ["string", "number"]} if coerced else found

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        found = super().tuple_schema(schema)
        if "prefixItems" in found:
            found["items"] = found.pop("prefixItems")
        return found

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        return {}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(registry: Registry, tasks: Mapping[str, type[Config]]) -> Schema:
    entries = [e for e in registry.entries() if e.role not in ("transform", "reader")]
    entries = [entry for entry in entries if _is_usable(entry.component)]
    models: list[type[BaseModel]] = [*tasks.values(), *(entry.component for entry in entries)]
    found, whole = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)],
        ref_template=_REFERENCE,
        schema_generator=_Generator,
    )
    references = {model: reference for (model, _), reference in found.items()}
    choices = {
        role: _choice([entry for entry in entries if entry.role == role], references)
        for role in ("featurizer", "expert", "bidder", "tokenizer")
    }
    expert = {**choices["expert"]}
    expert["properties"] = {**expert["properties"], "bidder": choices["bidder"]}
    return {
        "$schema": _DRAFT,
        "title": "A feature-auction config",
        "type": "object",
        "required": ["task"],
        "properties": {
            "task": {"enum": list(tasks), "description": Config.model_fields["task"].description},
            "tokenizer": choices["tokenizer"],
            "features": {"additionalProperties": choices["featurizer"]},
            "experts": {"additionalProperties": expert},
        },
        "allOf": [_when("task", task, references[config]) for task, config in tasks.items()],
        "definitions": whole["$defs"],
    }


def _is_usable(component: type[BaseModel]) -> bool:
    """A plugin's class whose annotations cannot be resolved must not cost the others theirs."""
    try:
        component.model_json_schema(schema_generator=_Generator)
    except (PydanticUserError, NameError):
        return False
    return True


def _choice(entries: Iterable[Entry], references: Mapping[Any, Schema]) -> Schema:
    """`use` names one of the entries, and `options` must then be that one's."""
    kinds, conditions = [], []
    for entry in entries:
        kind, fields = entry.component.kind, entry.component.model_fields.values()
        kinds.append({"const": kind, "description": entry.summary})
        then: Schema = {"properties": {"options": references[entry.component]}}
        if any(field.is_required() for field in fields):
            then["required"] = ["options"]
        conditions.append(_when("use", kind, then))
    return {"properties": {"use": {"anyOf": kinds}}, "allOf": conditions}


def _when(key: str, value: str, then: Schema) -> Schema:
    return {"if": {"properties": {key: {"const": value}}, "required": [key]}, "then": then}
