"""What shows where a model is weak: the tables of scores, and the choice of what to label."""

from typing import TYPE_CHECKING, Annotated

import typer

from auction_core import tools
from auction_core._cli.figures import figure
from auction_core._cli.options import DataFile, Encoding, ModelFile, Settings, settings_from

if TYPE_CHECKING:
    import pandas as pd

    from auction_core import Scores


def select(
    model: ModelFile,
    data: DataFile,
    count: Annotated[int, typer.Option("--count", "-n", help="How many texts to pick.")] = 50,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="For doccano, or as .json for Label Studio."
        ),
    ] = "-",
    encoding: Encoding = None,
    pairs: Settings = None,
) -> None:
    """Pick the unlabelled texts most worth labelling next, with the model's guesses."""
    from auction_core import Model
    from auction_core.files import check_output

    check_output(output, inputs=[model])
    Model.load(model).select(
        data, count, output=output, settings=settings_from(pairs, encoding=encoding)
    )


def scores_table(scores: "Scores") -> str:
    """The scores of the whole data, and under them those of each label."""
    lines = [f"{name:<15} {figure(score)}" for name, score in scores.overall.items()]
    if len(scores) > len(scores.overall):
        labels = scores.labels
        rows = [
            [str(label), *(f"{rate:.4f}" for rate in rates), f"{support:,.0f}"]
            for label, *rates, support in labels.itertuples()
        ]
        lines += ["", *tools.aligned(["label", *labels.columns], rows, "<>>>>")]
    return "\n".join(lines)


def advice(scores: "Scores", precision: float) -> str:
    """The threshold at which a classifier should abstain."""
    if (found := scores.for_precision(precision)) is None:
        return f"No threshold gives a precision of {precision:g} on this data."
    return (
        f"For a precision of {precision:g}, use --set model.abstain={found['abstain']:g}. On this "
        f"data that answers {found['coverage']:.1%} of the texts, {found['precision']:.1%} rightly."
    )


def folds_table(folds: "pd.DataFrame") -> str:
    """A line for each score of the whole, and for each label's F1."""
    overall = [name for name in folds.columns if "[" not in name]
    shown = folds[[*overall, *sorted(n for n in folds.columns if n.startswith("f1["))]]
    rows = [
        [name, *("" if v != v else figure(v) for v in (values.mean(), values.std(), *values))]
        for name, values in shown.items()
    ]
    header = ["score", "mean", "sd", *(f"fold {fold}" for fold in folds.index)]
    return "\n".join(tools.aligned(header, rows, "<" + ">" * (len(header) - 1)))
