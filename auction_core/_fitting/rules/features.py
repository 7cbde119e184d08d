"""Makes each rule a Feature of the training data, and the candidates that pool several."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning, ConfigError, DataError, PluginError
from auction_core._api.feature import Feature, stack
from auction_core._api.view import View
from auction_core._arrays import as_block, holds_lists
from auction_core._config.plan import Plan
from auction_core._config.rule_options import Rule, group_of
from auction_core._config.rules.bidding import POOLS, SINGLES, TESTED
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.rules.pooling import ScreenedRidge
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import kind_of
from auction_core._formats.tables.dates import YEAR_SECONDS
from auction_core._formats.tables.reading import find_column
from auction_core._recipes.formulas import Formula, is_missing
from auction_core._recipes.marks import BREAK, PARTS, RAW, WRITTEN, Fires, Layouts, Marks
from auction_core._recipes.matching import Matcher

_MOST_LEVELS = 100
_TAIL, _LONG_TAILED = 0.02, 12.0  # The second is a kurtosis: 3 if normal, and 9 if exponential.


@dataclass(frozen=True)
class RuleFeature:
    rule: Rule
    feature: Feature
    """Under the rule's name. For a tagger, whether a token lies in a match."""
    fires: int
    """The training rows on which it is not zero, or for a tagger its matches."""
    pooled: tuple[Feature, ...] = ()
    """What it brings to a pool. Nothing if it is hard, or the same on every row."""
    tamed: Feature | None = None
    """A formula with its long tails cut off, which the test can judge from more than a few rows."""
    bundle: Feature | None = None
    """What is offered in its place: with where the matches begin and end, if any are long."""

    @property
    def forms(self) -> set[Feature]:
        """A term that has any of these among its steps reads the rule."""
        return {self.feature, *self.pooled}


class RuleFeatures:
    """The rules on one Table. The hard ones are one block, since they must not overlap."""

    def __init__(self, plan: Plan[Any], view: View, data: Dataset) -> None:
        self._plan, self._view, self._data = plan, view, data
        self._own_rows = slice(data.table.rows - data.copied_rows)
        self._formulas: dict[str, str] = {}
        self.all = [self._made(rule) for rule in plan.rules]
        self.tested = [own for own in self.all if not own.rule.options.hard]

    def groups(self) -> dict[str, tuple[Feature, ...]]:
        """The rules that are tested, and what their two experts offer."""
        varied = [own for own in self.tested if own.pooled]
        return {
            TESTED: tuple(own.feature for own in varied),
            SINGLES: tuple(own.bundle or own.feature for own in varied),
            POOLS: tuple(self._pools()),
        }

    def _pools(self) -> Iterator[Feature]:
        """A ridge on the rules of each label, and one on them all."""
        yield from (own.tamed for own in self.tested if own.tamed)
        by_label = defaultdict(list)
        members = [own for own in self.tested if own.pooled]
        for own in members:
            by_label[own.rule.options.label].append(own)
        groups = {f"{label} rules": own for label, own in by_label.items() if label}
        for title, group in [*groups.items(), ("rules", members)]:
            if len(features := [item for own in group for item in own.pooled]) > 1:
                yield ScreenedRidge().of(*features).named(f"ridge({title})")

    def hard(self, *, exclusive: bool) -> Iterator[tuple[Rule, Feature]]:
        """Each hard rule's columns: for a tagger those of `PARTS`, and otherwise one."""
        rules = [rule for rule in self._plan.rules if rule.options.hard]
        for rule in rules:
            alike = [other for other in rules if other.options.column == rule.options.column]
            block = self._matched(
                rule, [other.matcher for other in alike if other.matcher], exclusive
            )
            width, at = block.width // len(alike), alike.index(rule)
            yield rule, block[at * width : (at + 1) * width].named(f"{rule.name} (hard rule)")

    def _made(self, rule: Rule) -> RuleFeature:
        made = self._of_formula(rule) if rule.options.formula else self._of_any_other(rule)
        values = as_block(self._view.values(made.feature))
        if not (values != values[0]).any():
            cause = "is the same on every row of" if made.fires else "never fires in"
            message = f"{rule.place}: the rule {rule.name!r} {cause} the training data"
            warnings.warn(message, AuctionWarning, stacklevel=2)
            return replace(made, pooled=())
        return made

    def _of_any_other(self, rule: Rule) -> RuleFeature:
        view, parts = self._view, tuple[Feature, ...]()
        if rule.matcher:
            block = self._matched(rule, [rule.matcher])
        elif rule.transform:
            block = rule.transform.of(*self._columns(rule))
        elif parts := view.group(group_of(rule.name)):
            block = stack(parts)
        else:
            raise rule.error(f"{rule.options.use} gives no features on this data")
        if block.uses_fit:
            raise rule.error(f"{rule.options.use} learns from the response; enter it as an expert")
        try:
            values = as_block(view.values(block))[self._own_rows]
        except PluginError as error:
            raise rule.error(error) from error
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            raise rule.error(f"{rule.options.use} must give finite numbers")
        if not isinstance(block.transform, Marks):
            fires = int(values.any(axis=1).sum())
            return RuleFeature(rule, block.named(rule.name), fires, parts or (block,))
        around = [block[0].shift(offset, within=view.sequences) for offset in (-1, 1)]
        fires = int(values[:, PARTS.index("begins")].sum())
        offered = (block if values[:, 0].sum() > fires else block[0]).named(rule.name)
        return RuleFeature(
            rule, block[0].named(rule.name), fires, (offered, *around), bundle=offered
        )

    def _matched(self, rule: Rule, matchers: Sequence[Matcher], exclusive: bool = False) -> Feature:
        view, columns = self._view, self._columns(rule)
        for column in columns:
            if view.values(column).dtype != object:
                raise rule.error(f"{quote(column.name)} holds numbers or dates; write a formula")
        if WRITTEN not in self._data.table:
            return Fires(matchers=tuple(matchers), exclusive=exclusive).of(*columns)
        written = columns[0] if rule.options.column else view.column(WRITTEN)
        if (always_guess := view.state.get(written.name)) is None:
            always_guess = not all(BREAK in token for token in set(view.values(written).tolist()))
            view.state[written.name] = always_guess
        layouts = Layouts(always_guess=always_guess).of(written, view.sequences, view.documents)
        return Marks(matchers=tuple(matchers)).of(layouts, view.sequences)

    def _columns(self, rule: Rule) -> list[Feature]:
        """Those that the rule names, or else the texts. A text comes before it is split."""
        table = self._data.table
        try:
            names = [self._column(name) for name in rule.options.column]
        except (DataError, ConfigError) as error:
            raise rule.error(error) from None
        if not names:
            names = [name for name in table.all_names if name.startswith(RAW)]
            names = names or [name for name in table.names if holds_lists(table[name])]
            names = names or ["word"] * (WRITTEN in table)
        if not names:
            raise rule.error("name the `column` that it is to read")
        return [table.feature(RAW + name if RAW + name in table else name) for name in names]

    def _column(self, word: str) -> str:
        """The data's own spelling of a column that rules may read."""
        options, target = self._plan.config.data, self._data.response.name
        names = [name for name in self._data.table.all_names if not name.startswith("<")]
        name = find_column([*names, *filter(None, [target])], word)
        barred = [*getattr(options, "exclude", ()), getattr(options, "event", None)]
        if name == target:
            raise ConfigError(f"{quote(name)} is the response, which a rule is meant to predict")
        if name in [find_column(names, other) for other in barred if other]:
            raise ConfigError(
                f"{quote(name)} is in data.exclude or data.event, so no rule reads it"
            )
        return name

    def _of_formula(self, rule: Rule) -> RuleFeature:
        from auction_core._config.rules.formulas import Input, compiled  # sqlglot is slow to load.

        table, text = self._data.table, rule.options.formula or ""

        def stored(name: str) -> Feature:
            return table.feature(RAW + name if RAW + name in table else name)

        def typed(word: str) -> Input:
            values = self._view.values(stored(name := self._column(word)))
            if values.ndim > 1 or holds_lists(values):
                raise ConfigError(f"{quote(name)} has several values in a row")
            levels = set(values[~is_missing(values)]) if values.dtype == object else ()
            return Input(name, kind_of(values), levels)

        try:
            steps, names, result = compiled(text, typed, self._formulas)
            if result == "date":  # A date counts as its year, as a column of dates does.
                years = f"1970 + epoch({text}) / {YEAR_SECONDS}"
                steps, names, _ = compiled(years, typed, self._formulas)
        except ConfigError as error:
            raise rule.error(error) from None
        self._formulas[rule.name] = text
        columns, formula = list(map(stored, names)), Formula(name=rule.name, steps=steps)
        values = formula.result(*map(self._view.values, columns))
        values = values[~is_missing(values)]
        if result == "text":
            levels, counts = np.unique(values.astype(str), return_counts=True)
            # A level of one row could never pass, and might put someone's name in the model.
            most = min(_MOST_LEVELS, np.count_nonzero(counts > 1))
            commonest = levels[np.argsort(-counts, kind="stable")[:most]].tolist()
            if not commonest:
                raise rule.error("it gives text, and no two rows get the same")
            feature = formula.model_copy(update={"levels": tuple(commonest)}).of(*columns)
            return RuleFeature(rule, feature, len(values), (feature,))
        values = values.astype(float)
        values = values[np.isfinite(values)]
        feature = formula.model_copy(update=_bounds(values)).of(*columns)
        tamed = None
        if len(np.unique(values)) > 2 and _kurtosis(values) > _LONG_TAILED:
            low, high = np.quantile(values, [_TAIL, 1 - _TAIL]).tolist()
            cut = _bounds(values) | {"name": f"{rule.name} (clipped)", "low": low, "high": high}
            tamed = formula.model_copy(update=cut).of(*columns) if low < high else None
        fires = int(np.count_nonzero(values))
        return RuleFeature(rule, feature, fires, (tamed or feature,), tamed)


def _bounds(values: np.ndarray) -> dict[str, Any]:
    """A condition that cannot be told is false. A number gets its median, and later rows may go
    one training range beyond either end, so that a divisor near zero cannot run away."""
    if np.isin(values, (0, 1)).all():
        return {"fill": 0.0, "low": 0.0, "high": 1.0}
    low, high = float(values.min()), float(values.max())
    return {"fill": float(np.median(values)), "low": 2 * low - high, "high": 2 * high - low}


def _kurtosis(values: np.ndarray) -> float:
    squares = np.square((values - values.mean()) / np.ptp(values))
    return float(np.square(squares).mean() / squares.mean() ** 2)
