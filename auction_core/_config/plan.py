"""Checks a whole config, and builds its components, before any work starts."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from auction_core._api.component import Component
from auction_core._api.errors import PluginError
from auction_core._api.family import Family
from auction_core._api.final import FinalFit
from auction_core._api.learner import Learner
from auction_core._api.plugin import GROUP_MARK, Bidder, Expert, Featurizer
from auction_core._api.reader import Reader
from auction_core._api.tokenizer import Tokenizer
from auction_core._api.view import unknown
from auction_core._config.document import Document, Keys
from auction_core._config.rule_options import Rule
from auction_core._config.schema import Config, Procedure, Tokenized, Use
from auction_core._engine.rules import Entrant
from auction_core._formats.options import Format
from auction_core._plugins.registry import Registry

M = TypeVar("M", bound=BaseModel)
C = TypeVar("C", bound=Component)
T = TypeVar("T", bound=Config, covariant=True)


@dataclass(frozen=True)
class Plan(Generic[T]):
    config: T
    featurizers: dict[str, Featurizer]
    entrants: list[Entrant]
    registry: Registry
    family: Family | None = None
    """None leaves the choice to the response."""
    final: FinalFit | None = None
    """None leaves the choice to the task."""
    tokenizer: Tokenizer = Tokenizer()  # noqa: RUF009
    rules: tuple[Rule, ...] = ()
    """They bring featurizers and entrants that the config's own sections lack."""
    opening: tuple[float, ...] = ()
    """The ceilings of the passes in which the rules alone bid."""

    @property
    def procedure(self) -> Procedure:
        """The config's `auction` section, with the rules' passes before its own."""
        own = self.config.auction
        return own.model_copy(update={"passes": (*self.opening, *own.passes)})

    def resolved(self) -> dict[str, Any]:
        """The config as JSON, with every default filled in."""
        # Options may hold objects, which only their components know how to write.
        given: Any = {name: {"__all__": {"options"}} for name in ("features", "experts")}
        config = self.config.model_dump(mode="json", exclude=given | {"rules": True})
        for name, featurizer in self.featurizers.items():
            if entry := config["features"].get(name):
                entry["options"] = featurizer.model_dump(mode="json")
        for entrant in self.entrants:
            if entry := config["experts"].get(entrant.name):
                entry["options"] = entrant.expert.model_dump(mode="json")
                entry["bidder"]["options"] = entrant.bidder.model_dump(mode="json")
        if self.rules:
            config["rules"] = {
                rule.name: rule.options.model_dump(mode="json", exclude_defaults=True)
                for rule in self.rules
            }
        return config

    def components(self) -> list[Component]:
        bidding = [part for entrant in self.entrants for part in (entrant.expert, entrant.bidder)]
        return [
            *self.featurizers.values(),
            *bidding,
            *filter(None, [self.family, self.final, self.tokenizer]),
        ]

    def files(self) -> list[Path]:
        """Every file that the config names."""
        parts: list[BaseModel] = [self.config, *self.components()]
        parts += [rule.options for rule in self.rules]
        return [path for part in parts for _, path in _paths(part, ())]


def make_plan(
    document: Document,
    registry: Registry,
    tasks: Collection[str],
    config_type: Callable[[str], type[Config]],
) -> Plan[Config]:
    task = document.data.get("task")
    if not isinstance(task, str):
        raise document.error(("task",), f"a config needs a task, one of: {', '.join(tasks)}")
    if task not in tasks:
        raise document.error(("task",), unknown("task", task, tasks))
    config = validate(config_type(task), document.data, document, ())
    _check_format(config, document, registry)
    shared = {"dictionary": config.dictionary, "unlabelled": config.unlabelled}
    builder = PlanBuilder(document, registry, shared)
    featurizers: dict[str, Featurizer] = {}
    for name, use in config.features.items():
        featurizers[name] = builder.build(Featurizer, use, ("features", name), featurizers)
    if config.unlabelled and not any(hasattr(item, "unlabelled") for item in featurizers.values()):
        cause = "no featurizer of this config learns from unlabelled text; add `more_states`"
        raise document.error(("unlabelled",), cause)
    entrants = [
        Entrant(
            name,
            builder.build(Expert, entry, ("experts", name), featurizers),
            builder.build(Bidder, entry.bidder, ("experts", name, "bidder"), ()),
            entry,
        )
        for name, entry in config.experts.items()
    ]
    _check_groups(config, document, (), featurizers)
    for entrant in entrants:
        if entrant.seating.from_pass > len(config.auction.passes):
            cause = f"auction.passes has only {len(config.auction.passes)}"
            raise document.error(("experts", entrant.name, "from_pass"), cause)
    if entrants and not any(entrant.seating.starting_share for entrant in entrants):
        raise document.error(("experts",), "no expert has a share of the starting wealth")
    final = config.chosen("final")
    tokenizer = Tokenizer()
    if isinstance(config, Tokenized):
        tokenizer = builder.build(Tokenizer, config.tokenizer, ("tokenizer",), ())
    config.data._tokenizer = tokenizer
    return Plan(
        config,
        featurizers,
        entrants,
        registry,
        builder.family(config),
        builder.build(FinalFit, final, ("model", "final"), featurizers) if final else None,
        tokenizer,
    )


def _check_format(config: Config, document: Document, registry: Registry) -> None:
    config.data._readers = registry.direct_readers()
    if config.data.format not in (None, *get_args(Format)):
        try:
            registry.find(Reader, str(config.data.format))
        except PluginError as error:
            raise document.error(("data", "format"), str(error)) from None


@dataclass(frozen=True)
class PlanBuilder:
    document: Document
    registry: Registry
    shared: Mapping[str, Path | None]

    def build(self, base: type[C], use: Use, keys: Keys, groups: Collection[str]) -> C:
        try:
            component = self.registry.find(base, use.use)
        except PluginError as error:
            where = keys if keys[0] == "model" else (*keys, "use")
            raise self.document.error(where, str(error)) from None
        options = {
            name: self._learner(value, (*keys, "options", name), groups)
            if _takes_a_learner(component, name)
            else value
            for name, value in use.options.items()
        }
        built = validate(component, options, self.document, (*keys, "options"))
        for key, path in self.shared.items():
            if path and getattr(built, key, path) is None:
                built = built.model_copy(update={key: path})
        _check_groups(built, self.document, (*keys, "options"), groups)
        return built

    def _learner(self, choice: Any, keys: Keys, groups: Collection[str]) -> Learner | None:
        if choice is None or isinstance(choice, Learner):
            return choice
        choice = {"use": choice} if isinstance(choice, str) else choice
        return self.build(Learner, validate(Use, choice, self.document, keys), keys, groups)

    def family(self, config: Config) -> Family | None:
        """The one that `model.family` names. Keys such as `model.power` are its options."""
        use, given = config.chosen("family"), config.for_family()
        family = self.build(Family, use, ("model", "family"), ()) if use else None
        for keys in given:
            if family is None or not _takes(type(family), keys):
                known = [e.component for e in self.registry.entries() if e.role == "family"]
                kinds = " or ".join(item.kind for item in known if _takes(item, keys))
                raise self.document.error(keys, f"this needs model.family to be {kinds}")
        options = {key: value for (section, key), value in given.items() if section == "model"}
        if family is None or not options:
            return family
        return validate(type(family), dict(family) | options, self.document, ("model",))


def _takes_a_learner(component: type[Component], option: str) -> bool:
    field = component.model_fields.get(option)
    return field is not None and Learner in _nested(field.annotation)


def _takes(family: Any, keys: tuple[str, str]) -> bool:
    return keys[1] in (family.takes if keys[0] == "data" else family.model_fields)


def validate(model: type[M], data: Mapping[str, Any], document: Document, keys: Keys) -> M:
    """Validate a part of the document, and make its paths relative to the file that gave them."""
    try:
        valid = model.model_validate(data)
    except ValidationError as error:
        # A misspelt key also makes the right one go missing, and is the better thing to report.
        problem = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        where, cause = _explain(model, data, problem)
        raise document.error((*keys, *where), cause) from None
    valid = _with_paths_resolved(valid, document, keys)
    for where, path in _paths(valid, keys):
        # The training file is only a default, and the call to fit may replace it.
        if where != ("data", "train") and not (path.exists() or _is_built_in(where, path)):
            raise document.error(where, f"there is no file {path}")
    return valid


def read_options(model: type[M], data: Mapping[str, Any], settings: Mapping[str, Any]) -> M:
    """A `data` section by itself, overridden by dotted keys such as `data.encoding`."""
    document = Document({"data": data})
    for key, value in settings.items():
        document.set(key, value)
        if not key.startswith("data."):
            raise document.error(tuple(key.split(".")), "only `data` keys apply here")
    return validate(model, document.data["data"], document, ("data",))


def _is_built_in(where: Keys, path: Path) -> bool:
    return where[-1] == "dictionary" and path == Path("english")


def _explain(model: type[BaseModel], data: Any, problem: Any) -> tuple[Keys, str]:
    where: Keys = problem["loc"]
    if problem["type"] == "extra_forbidden":
        return where, unknown("key", str(where[-1]), _model_at(model, where[:-1]).model_fields)
    if problem["type"] == "missing":
        return where[:-1], f"the key {where[-1]!r} is required"
    present: list[str | int] = []
    for key in where:  # pydantic adds the names of a union's members, which are not keys.
        if not (
            key in data if isinstance(data, dict) else isinstance(data, list) and key != str(key)
        ):
            break
        present.append(key)
        data = data[key]
    if problem["type"] == "value_error":
        return tuple(present), problem["msg"].removeprefix("Value error, ")
    wanted = {"tuple_type": "a list, such as [a, b]", "model_type": "a mapping of keys"}
    message = problem["msg"].replace("Input should be", "expected")
    message = f"expected {wanted[problem['type']]}" if problem["type"] in wanted else message
    return tuple(present), f"{message}, not {problem['input']!r}"


def _model_at(model: type[BaseModel], keys: Keys) -> type[BaseModel]:
    """The model that validates the mapping at `keys`."""
    rest = list(keys)
    while rest:
        field = model.model_fields.get(str(rest.pop(0)))
        for annotation in _nested(field.annotation) if field else ():
            if isinstance(annotation, type) and issubclass(annotation, BaseModel):
                model = annotation
                if field and getattr(field.annotation, "__origin__", None) in (dict, tuple):
                    rest = rest[1:]
                break
    return model


def _nested(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _nested(argument)


def _check_groups(
    model: BaseModel, document: Document, keys: Keys, groups: Collection[str]
) -> None:
    for name, field in type(model).model_fields.items():
        value = getattr(model, name)
        if isinstance(value, BaseModel):
            _check_groups(value, document, (*keys, name), groups)
        elif value and GROUP_MARK in [*field.metadata, *_nested(field.annotation)]:
            for group in [value] if isinstance(value, str) else value:
                if group not in groups:
                    later = group in document.data.get("features", {})
                    cause = f"the group {group!r} must be defined above this one"
                    cause = cause if later else unknown("group", group, groups)
                    raise document.error((*keys, name), cause)


def _paths(model: BaseModel, keys: Keys) -> Iterator[tuple[Keys, Path]]:
    for name, value in model:
        if isinstance(value, BaseModel):
            yield from _paths(value, (*keys, name))
        for item in value if isinstance(value, tuple) else [value]:
            if isinstance(item, Path):
                yield (*keys, name), item


def _with_paths_resolved(model: M, document: Document, keys: Keys) -> M:
    def resolved(value: Any, where: Keys) -> Any:
        if isinstance(value, BaseModel):
            return _with_paths_resolved(value, document, where)
        if isinstance(value, tuple):
            return tuple(resolved(item, where) for item in value)
        if isinstance(value, Path):
            path = (document.place(where).folder or Path()) / value.expanduser()
            return value if _is_built_in(where, value) and not path.is_file() else path
        return value

    return model.model_copy(update={name: resolved(value, (*keys, name)) for name, value in model})
