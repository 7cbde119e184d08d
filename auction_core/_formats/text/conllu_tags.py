"""Where CoNLL-U has its tags: in a column, or under a key of MISC."""

import re
from urllib.parse import unquote

from auction_core._api.errors import DataError
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.text.schemes import OUTSIDE
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import UNLABELLED, span_labels

BETWEEN_PAIRS = re.compile(r"(?<! ) *+\| *|(?<![ ;,])[ ;,]++(?=[\w:.-]+=)")
_KEPT = "input_"  # Before the key of a gold tag that a prediction has replaced.


class Choices:
    """The columns and the keys of MISC that could hold the tags."""

    def __init__(self, names: tuple[str, ...], columns: dict[str, list[str]]) -> None:
        self.names, self._columns, self._given = names, columns, dict(columns)
        self._misc = columns.get("misc", [])
        self._pairs = {misc: _pairs(misc) for misc in set(self._misc)}
        self.keys = sorted(set().union(*self._pairs.values()))

    def column(self, label: str) -> str | None:
        """The column that `label` names or numbers. Anything else is a key of MISC."""
        numbered = {str(number): name for number, name in enumerate(self.names, 1)}
        name = numbered.get(label, label.lower())
        return name if name in self.names and name not in ("id", "form") else None

    def key(self, label: str) -> str:
        alike = [key for key in self.keys if key.lower() == label.lower()]
        return label if label in alike or not alike else alike[0]

    def kept_key(self, label: str) -> str:
        column = self.column(label)
        return _KEPT + (column.upper() if column else self.key(label))

    def written(self, label: str) -> list[str]:
        if (column := self.column(label)) == "misc":  # A tag with no key, among any pairs.
            bare = {m: [p for p in m.split("|") if "=" not in p] or ["_"] for m in self._pairs}
            return [bare[misc][0] for misc in self._misc]
        if column:
            return self._given.get(column, [])
        key = self.key(label)
        return [self._pairs[misc].get(key, OUTSIDE) for misc in self._misc]

    def values(self, label: str) -> list[str]:
        """The tags as they were before `predict` wrote over any."""
        written, key = self.written(label), self.kept_key(label)
        if key not in self.keys or not written:
            return written
        kept = {misc: unquote(pairs[key]) for misc, pairs in self._pairs.items() if key in pairs}
        return list(map(kept.get, self._misc, written))

    def with_spans(self) -> list[str]:
        """Those that hold prefixed tags. Most tokens lack most keys, so O shows nothing."""
        values = {name: set(self.values(name)) for name in self._columns if name != "lemma"}
        for key in self.keys:
            values[key] = {pairs[key] for pairs in self._pairs.values() if key in pairs}
        found = {name: span_labels(list(seen - {OUTSIDE})) for name, seen in values.items()}
        names = [name for name in found if found[name] and not name.startswith(_KEPT)]
        return sorted(names, key=lambda name: "NP" in (found[name] or ()))

    def usual(self, source: TaggedFile, is_plus: bool) -> str:
        spans, prefer = self.with_spans(), source.options.prefer
        filled = [name for name, values in self._columns.items() if set(values) != {"_"}]
        plain = "upos" if "upos" in self.names or not filled else filled[-1]
        wanted = prefer == "spans" or (prefer is None and is_plus)
        if spans and source.options.scheme != "plain" and wanted:
            if len(spans) > 1:
                cause = f"{quote_all(spans)} each hold spans; the first is taken"
                source.warn(f"{cause}, and --set data.label=NAME chooses")
            return spans[0]
        if spans and prefer is None and plain not in spans and plain in filled:
            hint = f"for the spans under {quote(spans[0])}, use --set data.label={spans[0]}"
            source.warn(f"the tags are taken from {plain.upper()}; {hint}")
        return plain

    def take(self, label: str, source: TaggedFile) -> list[str] | None:
        column = self.column(label)
        for_its_own_sake = source.labelled is None and (column or source.options.label)
        values = self.written(label) if for_its_own_sake else self.values(label)
        if self.kept_key(label) in self.keys and not for_its_own_sake:
            source.note("predictions", f"set aside for the tags under {self.kept_key(label)}")
        source.note("tags", column.upper() if column else f"key {self.key(label)} of MISC")
        if column and set(values) - {"_"}:
            del self._columns[column]
            # In FEATS, and among spans, a blank is an answer.
            is_gap = column != "feats" and span_labels(values) is None
            return [UNLABELLED if is_gap and value == "_" else value for value in values]
        if not column and self.key(label) in self.keys:
            return values
        if source.labelled is None and source.options.label is None:
            return None
        source.problems.raise_any()
        filled = [name for name, values in self._columns.items() if set(values) != {"_"}]
        raise DataError(
            f"{source.name} has no tags under {quote(label)}; --set data.label=NAME takes a column "
            f"or a key of MISC, and this file has {quote_all(filled + self.keys, 30) or 'none'}"
        )


def _pairs(misc: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in BETWEEN_PAIRS.split(misc))
    return {key: value for key, equals, value in pairs if equals}
