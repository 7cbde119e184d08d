"""A whole run on generated text, with no network and no data."""

import filecmp
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from auction_core import DataError, tools

if TYPE_CHECKING:
    from auction_core.text import Tagger

_TEXT = "Jim Okafor bought 300 shares of Acme Corp in Lisbon on Friday."


def demo(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Keep the data and the model here."),
    ] = None,
) -> None:
    """Fit a tagger on a small generated corpus, and tag a sentence."""
    from auction_core.files import check_output
    from auction_core.text import Tagger

    train, test = tools.demo_data(folder=output)
    if output is not None:
        check_output(output / "demo.model")
    print(
        f"Fitting the ner preset on {len(train):,} sentences generated from templates.\n",
        flush=True,
    )
    tagger = Tagger("ner").fit(train)
    print(tagger.model.summary())
    print(f"\nF1 on more generated text: {tagger.evaluate(test)['f1']:.3f}. Real text is harder.")
    print(f"\n{_TEXT}")
    for entity in tagger.entities(_TEXT):
        place = f"{entity.start}:{entity.end}"
        print(f"  {entity.label:<4} {entity.text:<12} {place:<6} p={entity.probability:.2f}")
    if output is not None:
        _save(tagger, output / "demo.model")
        print(f"\nSaved demo.model, train.conll and test.conll in {output}.")


def _save(tagger: "Tagger", path: Path) -> None:
    """A file of that name may be the user's own, unless it is what the demo would write."""
    if not path.exists():
        tagger.save(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        tagger.save(fresh := Path(folder, path.name))
        if not filecmp.cmp(fresh, path, shallow=False):
            raise DataError(f"{path} is there already; delete it, or choose another folder")
