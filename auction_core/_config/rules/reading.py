"""From a config's `rules` to Rules, with all that can be checked before the data is read."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from auction_core._api.errors import ConfigError
from auction_core._api.feature import Transform
from auction_core._api.view import unknown
from auction_core._config.document import Document, Keys, parse, read_text
from auction_core._config.plan import validate
from auction_core._config.rule_options import Rule, RuleOptions
from auction_core._config.rules.entity_ruler import Patterns, read_ruler
from auction_core._config.schema import Config, Tokenized, Use
from auction_core._formats.opening import read_lines
from auction_core._recipes.matching import Matcher, check_pattern, composed

Build = Callable[[str, Use, Document, Keys], Transform | None]
"""Makes a named rule's component. It returns a Transform, and keeps a featurizer."""

_RULER_SUFFIXES = (".jsonl", ".ndjson")
_OTHER_SPELLINGS = {
    **dict.fromkeys(["regex", "regexp", "patterns", "match"], "pattern"),
    **dict.fromkeys(["sql", "expression", "expr", "when", "condition"], "formula"),
    **dict.fromkeys(["phrases", "list", "terms", "keywords"], "words"),
    **dict.fromkeys(["case_sensitive", "case_insensitive", "flags"], "ignore_case"),
    **dict.fromkeys(["type", "class", "tag", "entity"], "label"),
    **dict.fromkeys(["entity_ruler", "spacy"], "ruler"),
}
_CUT_SHORT = re.compile(r"^[^'\"#]*:\s+[^'\"#\s\[{|>][^#]*\s#\S*[\\\[(]")


def read_rules(config: Config, document: Document, build: Build) -> tuple[Rule, ...]:
    found: dict[str, Rule] = {}
    sources = config.rules if isinstance(config.rules, tuple) else [config.rules or {}]
    for at, source in enumerate(sources):
        keys = ("rules", at) if isinstance(config.rules, tuple) else ("rules",)
        for rule in _of_source(source, document, keys, isinstance(config, Tokenized), build):
            if other := found.get(rule.name):
                raise rule.error(f"another rule has this name, at {other.place}")
            if rule.options.hard and not isinstance(config, Tokenized):
                raise rule.error("hard rules are for text; data.force enters a column untested")
            found[rule.name] = rule
    return tuple(found.values())


def _of_source(
    source: Path | Mapping[str, Any], document: Document, keys: Keys, text: bool, build: Build
) -> Iterator[Rule]:
    if isinstance(source, Path):
        if source.is_dir() or source.suffix in _RULER_SUFFIXES or _is_json_array(source):
            yield from _of_ruler("", RuleOptions(ruler=source))
            return
        document, source, keys = _opened(source)
    if {"label", "pattern"} <= source.keys():
        cause = "`label` and `pattern` are the keys of one rule, so put them under its name"
        raise document.error((*keys, "label"), f"{cause}, or in an EntityRuler's .jsonl file")
    for name, written in source.items():
        own = (*keys, name)
        options = _options(written, document, own, text)
        if options.ruler and not (
            options.label or options.pattern or options.words or options.file
        ):
            yield from _of_ruler(f"{name}.", options)
            continue
        place, matcher, transform = document.place(own).label, None, None
        try:
            if options.formula:
                from auction_core._config.rules.formulas import parsed  # sqlglot is slow to load.

                parsed(options.formula)
            elif options.matches_text:
                matcher = _matcher(name, place, options, _ruled(options))
        except ValueError as error:
            raise Rule(name=name, place=place, options=options).error(error) from None
        if options.use:
            transform = build(name, Use(use=options.use, options=options.options), document, own)
        yield Rule(name=name, place=place, options=options, matcher=matcher, transform=transform)


def _is_json_array(path: Path) -> bool:
    return (
        path.suffix == ".json" and next(filter(str.strip, read_lines(path)), "").lstrip()[:1] == "["
    )


def _opened(path: Path) -> tuple[Document, dict[str, Any], Keys]:
    """The file, its rules, and their keys in it. Words such as 007 stay as they are spelt."""
    text, name = read_text(path), str(path)
    for number, line in enumerate(text.split("\n"), 1):
        if _CUT_SHORT.match(line):
            raise ConfigError(
                f"{name}, line {number}: YAML takes all after ' #' as a comment; if it is part of "
                "the pattern, put the pattern in single quotes"
            )
    try:
        spelt = parse(text, name, typ="base")
        if not (spelt and isinstance(spelt, dict)):
            raise ConfigError(f"{name}, line 1: expected rules, each written as `name: rule`")
        document = Document(path)
    except ConfigError as error:
        quoting = "valid YAML" in str(error) and "duplicate" not in str(error)
        hint = "; put a pattern or a formula in single quotes, and double any that it holds"
        raise ConfigError(f"{error}{hint * quoting}") from None
    keys: Keys = ()
    rules, typed = spelt, document.data
    inner = spelt.get("rules") if len(spelt) == 1 else None  # They may be written as in a config.
    if isinstance(inner, dict) and not inner.keys() <= RuleOptions.model_fields.keys():
        rules, typed, keys = inner, typed["rules"], ("rules",)
    for rule, own in zip(rules.values(), typed.values(), strict=False):
        if isinstance(rule, dict) and "options" in rule:  # These are a component's, with types.
            rule["options"] = own["options"]
    return document, {str(key): rule for key, rule in rules.items()}, keys


def _options(written: Any, document: Document, keys: Keys, text: bool) -> RuleOptions:
    if written in ("", None, [], {}):
        raise document.error(keys, "the rule is empty; a pattern that begins with # needs quotes")
    if isinstance(written, list | set | frozenset):
        for at, item in enumerate(written):
            if isinstance(item, dict | list):
                cause = "a list holds words and phrases; put one that has : or [ in quotes"
                raise document.error((*keys, at), cause)
        written = {"words": written}
    elif isinstance(written, str):
        written = {"pattern" if text else "formula": written}
    elif not isinstance(written, dict):
        raise document.error(keys, f"expected a string, a list or a mapping, not {written!r}")
    for key in written.keys() & _OTHER_SPELLINGS.keys():
        cause = f"unknown key {key!r}; did you mean {_OTHER_SPELLINGS[key]!r}?"
        raise document.error((*keys, key), cause)
    options = validate(RuleOptions, written, document, keys)
    if options.matches_text and not (text or options.column):
        cause = "in a table, words and patterns need the `column` to look in"
        raise document.error(keys, f"{cause}; or write a formula, as region IN ('a', 'b')")
    return options


def _of_ruler(prefix: str, options: RuleOptions) -> Iterator[Rule]:
    """A rule for each label of the file."""
    assert options.ruler
    for label, own in read_ruler(options.ruler).items():
        name, labelled = prefix + label, options.model_copy(update={"label": label})
        matcher = _matcher(name, own.place, options, [own])
        yield Rule(name=name, place=own.place, options=labelled, matcher=matcher)


def _ruled(options: RuleOptions) -> list[Patterns]:
    """Those of a ruler's patterns that have the rule's label. A file's only label may be any."""
    found = read_ruler(options.ruler) if options.ruler else {}
    if options.label is None or len(found) < 2:
        return [*found.values()]
    if options.label not in found:
        raise ValueError(f"in {options.ruler}: {unknown('label', options.label, found)}")
    return [found[options.label]]


def _matcher(name: str, place: str, options: RuleOptions, ruled: list[Patterns]) -> Matcher:
    # Within double quotes, YAML and Python read \b as a backspace, which no text has.
    patterns = [composed(pattern).replace("\b", r"\b") for pattern in options.pattern]
    patterns = [pattern.rstrip("\n") or pattern for pattern in patterns]  # YAML's | and > add one.
    for pattern in patterns:
        check_pattern(pattern)
    words = [*options.words, *(read_lines(options.file) if options.file else ())]
    phrases = [*words, *(phrase for own in ruled for phrase in own.phrases)]
    phrases = sorted(set(filter(None, map(str.strip, phrases))))
    tokens = [pattern for own in ruled for pattern in own.tokens]
    if not (any(patterns) or phrases or tokens):
        raise ValueError("it has nothing to look for")
    return Matcher(
        name=name,
        place=place,
        patterns=tuple(patterns),
        phrases=tuple(phrases),
        tokens=tuple(tokens),
        patterns_ignore_case=bool(options.ignore_case),
        phrases_ignore_case=bool(words) if options.ignore_case is None else options.ignore_case,
    )
