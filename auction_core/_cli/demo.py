"""A whole run on generated text, with no network and no data."""

from pathlib import Path
from typing import Annotated

import typer

from auction_core import tools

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
        tagger.save(output / "demo.model")
        print(f"\nSaved demo.model, train.conll and test.conll in {output}.")
