"""Indicators of words, affixes and shapes."""

from collections import Counter

from pydantic import Field

from auction_core import Feature, Featurizer, View
from auction_core.text import showable
from auction_core.transforms import Form, FormName, OneHot


class Indicators(Featurizer):
    """For each form of a text column, a sparse block of indicators, the commonest first."""

    kind = "indicators"
    column: str = "word"
    """The column of words, or any other text column, such as parts of speech."""
    forms: tuple[FormName, ...] = Field(default=("exact",), min_length=1)
    """Any of `exact`, `lower`, `shape`, `prefix1` to `prefix9`, and `suffix1` to `suffix9`.
    Affixes are in lower case."""
    min_count: int = Field(default=1, ge=1)
    """Leave out values that occur less often in training. A `private` model keeps no word or
    affix that only one document has."""

    def features(self, view: View) -> list[Feature]:
        words, blocks = view.column(self.column), []
        for form in self.forms:
            text = _form_of(words, form)
            counts = Counter(values := view.values(text).tolist()).most_common()
            originals = None if form == "shape" else view.originals  # A shape gives no word away.
            shown = showable(view.values(words), originals, forms=values) - {""}
            if levels := tuple(key for key, n in counts if key in shown and n >= self.min_count):
                blocks.append(OneHot(levels=levels).of(text))
        return blocks


def _form_of(words: Feature, form: str) -> Feature:
    if form in ("exact", "lower", "shape"):
        return words if form == "exact" else Form(form=form).of(words)
    return Form(form=form).of(Form(form="lower").of(words)).named(f"{form}({words.name})")


COMPONENTS = (Indicators,)
