"""A fitted model of any task."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from auction_core._api.errors import AuctionError, ConfigError, DataError
from auction_core._config.plan import read_options
from auction_core._config.schema import Config
from auction_core._formats.options import FileOptions
from auction_core._formats.output import check_output
from auction_core._formats.tables.writing import write_columns
from auction_core._model import findings_text, rules, rules_text, summary
from auction_core._model.findings import Findings
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._model.storage import load_record, save_record
from auction_core._model.why import Why, known_as, why
from auction_core._plugins.registry import Plugin, Registry
from auction_core._report.contents import Assessment, Contents
from auction_core._tasks import findings
from auction_core._tasks.catalog import TASKS, model_type
from auction_core._tasks.in_parts import context_for
from auction_core._tasks.picking import Prospect, pick, write_picked
from auction_core._tasks.scores import Scores

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from auction_core._distributed.context import ComputeContext
    from auction_core._model.examples import Passages
    from auction_core._model.stand_ins import StandIns

# These say what the data means, and so hold for later files. The rest describe one file's bytes.
_LASTING_OPTIONS = ("word", "label", "tag_names", "misaligned", "document", "missing", "kinds")
_FINDINGS_SHOWN = 30


class Model(ABC):
    """What `Auction.fit` returns and `Model.load` reads. Each task has a subclass."""

    _config_type: ClassVar[type[Config]]
    _options_type: ClassVar[type[FileOptions]]
    _readers: tuple[type, ...] = ()

    def __init__(self, record: Record) -> None:
        self._record = record

    @staticmethod
    def load(path: str | os.PathLike[str], *, plugins: Iterable[Plugin] = ()) -> "Model":
        """Read a saved model. `plugins` has the classes, or Python files, that no package has."""
        record = load_record(path, registry := Registry(plugins))
        task = record.config.get("task") if isinstance(record.config, dict) else None
        if not isinstance(task, str) or task not in TASKS:
            raise DataError(f"{path} is for the task {task!r}, which this release does not have.")
        model = model_type(task)(record)
        model._readers = registry.direct_readers()
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained file, with no pickle in it."""
        save_record(self._record, path)

    @abstractmethod
    def predict(self, data: Any) -> Any:
        """Predict for data in memory, or for the file at a path."""

    def predict_file(
        self,
        path: str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        settings: Mapping[str, Any] | None = None,
        scheduler: Any = None,
        memory: str | float | None = None,
    ) -> None:
        """Write a file back with predictions, as `auction predict` does. "-" is a standard stream.

        `settings` says how to read it, with dotted keys such as `data.encoding`. `scheduler` and
        `memory` are as for `Auction.fit`.
        """
        check_output(output, inputs=[path])
        model, options = self._with(settings)
        if (context := self._site(path, scheduler, memory)) is None:
            model._predict_file(os.fspath(path), options, os.fspath(output))
            return
        with context:
            model._predict_in_parts(os.fspath(path), options, os.fspath(output), context)

    def explain_file(
        self,
        path: str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """Write what lies behind each prediction for a file, as `auction explain` does."""
        check_output(output, inputs=[path])
        model, options = self._with(settings)
        model._explain_file(os.fspath(path), options, os.fspath(output))

    @property
    def has_findings(self) -> bool:
        """Whether the fit confirmed what matters, even if it found nothing."""
        return self._record.findings is not None

    def findings(self, *, data: Any = None) -> "pd.DataFrame":
        """What was confirmed to matter given everything else, after any forced columns.

        `effect`, `low` and `high` are on the scale of the link, over `contrast`. `sentence` says
        the same in the data's own units. For a text, each gets an `example` from `data`.
        """
        return findings.as_frame(self._findings(data))

    def findings_summary(self, *, most: int | None = None, data: Any = None) -> str:
        """The findings, or the `most` strongest, as `auction findings` prints them."""
        return "\n".join(findings_text.as_lines(self._findings(data), most))

    def write_findings(
        self, path: str | os.PathLike[str], *, as_json: bool = False, data: Any = None
    ) -> None:
        """Write the findings as JSON, or as a table in the format of the path's suffix."""
        findings.write(self._findings(data), path, as_json=as_json)

    def _findings(self, data: Any) -> Findings:
        found = findings.findings_of(self._record)
        return found if data is None else self._passages(data).illustrated(found, self._record)

    def _passages(self, data: Any) -> "Passages":
        raise ConfigError("only a text's findings have examples, so leave out the data")

    def rules(self) -> "pd.DataFrame":
        """A row for each rule of the fit, with its `name`, how often it `fires`, its `verdict` and
        `p_value`, whether it is a `finding`, and the relative `loss_change` on held-out rows."""
        import pandas as pd

        return pd.DataFrame(summary.describe(self._record)["rules"], columns=rules.FIELDS)

    def rules_summary(self) -> str:
        """The table of rules that `auction fit` ends with. It is empty if the fit had none."""
        if (heard := self._record.rules) is None:
            return ""
        return "\n".join(rules_text.as_lines(heard.rows(self._record.findings), heard.unit))

    def why(
        self, column: str, *, data: Any = None, settings: Mapping[str, Any] | None = None
    ) -> Why:
        """Whether a column, a word or a rule was confirmed; and for a column, who offered it, with
        what result, and which terms stand in for it.

        A table's stand-ins are measured on `data` if it is given, and else were in training.
        """
        column = known_as(self._record, column)
        found = (
            None if data is None else self._stand_ins(column, data, self._read_options(settings))
        )
        return why(self._record, column, found)

    def to_sql(
        self, *, table: str = "data", dialect: str = "duckdb", keep: Sequence[str] = ()
    ) -> str:
        """One SELECT that gives the columns `keep` and the predictions for each row of `table`.

        `dialect` is "duckdb", "sqlite" or "postgres".
        """
        from auction_core._model.sql.export import to_sql

        keep = [keep] if isinstance(keep, str) else keep
        return to_sql(self._record, table=table, dialect=dialect, keep=keep)

    def export_tables(
        self,
        path: str | os.PathLike[str],
        *,
        points: bool = False,
        base_score: float = 600,
        base_odds: float = 50,
        pdo: float = 20,
        good: Any = None,
    ) -> None:
        """Write a tariff's cells to a .xlsx or .csv file, which is exactly the model.

        With `points`, two classes become a scorecard in whole points. At `base_score` the odds of
        the class `good`, by default the commoner, are `base_odds`, and `pdo` points double them.
        """
        self._export_tables(os.fspath(path), (base_score, base_odds, pdo, good) if points else None)

    @staticmethod
    def import_tables(
        path: str | os.PathLike[str],
        *,
        settings: Mapping[str, Any] | None = None,
        plugins: Iterable[Plugin] = (),
    ) -> "Model":
        """The model of a file that `export_tables` wrote, with any edits that were made to it."""
        return model_type("table")._imported(path, settings or {}, Registry(plugins))

    def refit(self, data: Any, *, settings: Mapping[str, Any] | None = None) -> "Model":
        """A table's model with new coefficients for labelled data, and the same terms, bands and
        edits. Nothing is tested, so it has no findings. Its `history` says what moved."""
        source = _path_of(data)
        model = self._refit(data, self._read_options(settings), source.name if source else None)
        model._readers = self._readers
        return model

    def drift(self, data: Any, *, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """How a table differs from training's, as `auction drift --json` gives it. It prints as
        `auction drift` does."""
        return self._drift(data, self._read_options(settings))

    @property
    def history(self) -> list[str]:
        """In words, the fit and each import and refit with what it changed, the oldest first."""
        events = self._record.history.events
        return ["\n".join(map(summary.printable, event.lines())) for event in events]

    def evaluate(
        self,
        data: Any,
        *,
        settings: Mapping[str, Any] | None = None,
        errors: str | os.PathLike[str] | None = None,
        scheduler: Any = None,
        memory: str | float | None = None,
    ) -> Scores:
        """Score the model on labelled data in memory, or on the file at a path.

        The mistakes are written to `errors`, as a table in the format of its suffix. `scheduler`
        and `memory` are as for `Auction.fit`.
        """
        model, options = self._with(settings)
        if errors is not None:
            check_output(errors, inputs=[_path_of(data)])
        if (context := self._site(data, scheduler, memory)) is None:
            found = model._evaluate(data, options)
        else:
            with context:
                if errors is not None:
                    raise context.refuse("--errors")
                found = model._evaluate_in_parts(data, options, context)
        scores = found if isinstance(found, Scores) else Scores(found)
        if errors is not None:
            write_columns(scores._mistakes(), errors)
        return scores

    def select(
        self,
        data: Any,
        count: int,
        *,
        output: str | os.PathLike[str] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> list[dict[str, Any]]:
        """The `count` unlabelled texts most worth labelling next, the best first.

        Each has its `text`, the model's guess as `label`, and its `index` among the texts. They are
        written to `output` for doccano, or for Label Studio if its name ends in `.json`.
        """
        if count < 1:
            raise ConfigError(f"the number of texts must be at least 1, not {count}")
        if output is not None:
            check_output(output, inputs=[_path_of(data)])
        model, options = self._with(settings)
        picked = pick(model._prospects(data, options), count)
        if output is not None:
            write_picked(picked, output)
        return picked

    def describe(self) -> dict[str, Any]:
        """What `auction show --json` prints."""
        return summary.describe(self._record)

    def summary(self) -> str:
        """The findings, the run and its terms, as `auction show` prints them."""
        found = [self.findings_summary(most=_FINDINGS_SHOWN), ""] if self._record.findings else []
        found += [self.rules_summary(), ""] if self._record.rules else []
        return "\n".join([*found, summary.as_text(self.describe())])

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        data: Any = None,
        settings: Mapping[str, Any] | None = None,
        title: str | None = None,
        against: "str | os.PathLike[str] | Model | None" = None,
        by: str | None = None,
    ) -> None:
        """Write the HTML page of `auction report`. Labelled `data` adds how well the model does.

        For a table, `against` is an incumbent: a column of its predictions, or a model or its path.
        `by` is a column whose groups are each scored.
        """
        from auction_core._report import views

        source = _path_of(data)
        check_output(path, inputs=[source, _path_of(against)])
        views.write_report(self._reviewed(data, settings, against, by), path, title, source)

    def plot(self, name: str = "run", *, data: Any = None) -> "Figure":
        """A plot of the report: "findings", "run", "effects", "shapes", "calibration" or
        "confusions".

        The last two are drawn on labelled `data`; without it, calibration is on training rows.
        Counts and amounts also have "lorenz", and times "survival".
        """
        from auction_core._report import views

        return views.plot(name, self._reviewed(data, None, None, None))

    @property
    def terms(self) -> list[str]:
        """The names of the locked and the accepted terms, in order of entry."""
        return [term.feature.name for term in self._record.terms]

    @property
    def ledger(self) -> "pd.DataFrame":
        """A row for each round: who won, its candidate and bid, the outcome, and all wealth."""
        return self._record.ledger.to_frame()

    @property
    def stopped(self) -> str:
        """Why the auction ended: "no candidates", "no wealth", the key of a limit in the config,
        "no memory", "interrupted" or "plugin error"."""
        return self._record.stopped

    @property
    def dependence(self) -> str | None:
        """One line on the dependent rows that the fit found and allowed for, if it found any."""
        return self._record.dependence

    def __repr__(self) -> str:
        task, rounds = self._record.config["task"], len(self._record.ledger)
        return f"<Model: {task}, {len(self.terms):,} terms from {rounds:,} rounds>"

    def _repr_html_(self) -> str:
        from auction_core._report import views

        return views.card(self._contents(None))

    @abstractmethod
    def _predict_file(self, path: str, options: Any, output: str) -> None:
        """Write predictions in the file's own format. An `output` of "-" is standard output."""

    def _site(
        self, data: Any, scheduler: Any, memory: str | float | None
    ) -> "ComputeContext | None":
        return context_for(self._record.config["task"], data, scheduler, memory)

    def _predict_in_parts(
        self, path: str, options: Any, output: str, context: "ComputeContext"
    ) -> None:
        """As `_predict_file`, in memory that does not grow with the file."""
        raise context.refuse(f"the task {self._record.config['task']}")

    def _evaluate_in_parts(
        self, data: Any, options: Any, context: "ComputeContext"
    ) -> dict[str, float]:
        raise context.refuse(f"the task {self._record.config['task']}")

    def _explain_file(self, path: str, options: Any, output: str) -> None:
        """Write the reasons for each prediction. An `output` of "-" is standard output."""
        raise AuctionError(f"a {self._record.config['task']} model cannot explain a file")

    @abstractmethod
    def _evaluate(self, data: Any, options: Any) -> dict[str, float]: ...

    @abstractmethod
    def _assess(self, data: Any, options: Any) -> Assessment:
        """What a report shows of how the model does on labelled data."""

    def _stand_ins(self, column: str, data: Any, options: Any) -> "StandIns":
        raise AuctionError("only a table model has terms that stand in for a column")

    def _contents(self, data: Any, settings: Mapping[str, Any] | None = None) -> Contents:
        found = self._record.findings
        # A text's examples take a second reading of the data, which a stream does not allow.
        if found and found.unit != "column" and not settings and _can_be_read_again(data):
            found = self._findings(data)
        return Contents(
            description=self.describe(),
            rounds=self._record.ledger.arrays(),
            profile=self._record.profile,
            events=self._record.history.events,
            seed=self._record.config["auction"]["seed"],
            score_unit=self._record.family.unit,
            ratio=self._record.family._ratio,
            findings=found,
            in_logs=self._record.family._in_logs or self._record.chain is not None,
            assessment=None if data is None else self._assess(data, self._read_options(settings)),
        )

    def _reviewed(
        self, data: Any, settings: Mapping[str, Any] | None, against: Any, by: str | None
    ) -> Contents:
        """`_contents`, with what a validation committee asks of a table's model."""
        if against is not None or by is not None:
            raise ConfigError("--against and --by need a table's model, and labelled --data")
        return self._contents(data, settings)

    def _export_tables(self, path: str, scale: tuple[Any, ...] | None) -> None:
        raise self._not_of_a_table("exported as tables")

    def _refit(self, data: Any, options: Any, source: str | None) -> "Model":
        raise self._not_of_a_table("refitted")

    def _drift(self, data: Any, options: Any) -> dict[str, Any]:
        raise self._not_of_a_table("watched for drift")

    def _not_of_a_table(self, done: str) -> AuctionError:
        task = self._record.config["task"]
        return AuctionError(f"only a table's model can be {done}, and this is a {task} model")

    def _prospects(self, data: Any, options: Any) -> Iterable[Prospect]:
        """What each unlabelled text has to teach the model."""
        task = self._record.config["task"]
        raise ConfigError(f"select needs a model that labels texts, and this is a {task} model")

    def _with(self, settings: Mapping[str, Any] | None) -> tuple[Self, Any]:
        """The model as `settings` would have it predict, and how to read its data."""
        return self, self._read_options(settings)

    def _read_options(self, settings: Mapping[str, Any] | None = None) -> Any:
        """How to read a later file, as an `_options_type`. `settings` has dotted keys."""
        saved = self._record.config["data"]
        lasting = {key: saved[key] for key in _LASTING_OPTIONS if key in saved}
        options = read_options(self._options_type, lasting, settings or {})
        options._readers = self._readers
        return options

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._record)


def _path_of(data: Any) -> Path | None:
    return Path(data) if isinstance(data, str | os.PathLike) and data != "-" else None


def _can_be_read_again(data: Any) -> bool:
    if isinstance(data, str | os.PathLike):
        return Path(data).is_file() or Path(data).is_dir()
    return data is not None and not isinstance(data, Iterator)
