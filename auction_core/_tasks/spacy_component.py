"""The spaCy component `auction_ner`.

spaCy imports this module whenever it makes any pipeline, so the rest is imported only on use.
"""

import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from auction_core._api.errors import ConfigError

if TYPE_CHECKING:
    from auction_core._tasks.tagging.tagger import Tagger

_FILE = "tagger.model"


@Language.factory(
    "auction_ner",
    default_config={"model": None},
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
)
def make_component(nlp: Language, name: str, model: str | None) -> "EntityComponent":
    if not Span.has_extension("auction_probability"):
        Span.set_extension("auction_probability", default=None)
    return EntityComponent(model)


class EntityComponent:
    """Adds a saved tagger's entities to `doc.ents`, around any that are there already."""

    def __init__(self, path: str | None) -> None:
        self._path = path

    @cached_property
    def _tagger(self) -> "Tagger":
        """Read on first use: a saved pipeline has its own copy, and the path may be long gone."""
        if self._path is None:
            raise ConfigError('auction_ner needs a tagger: add it with config={"model": PATH}')
        return _load(Path(self._path))

    def __call__(self, doc: Doc) -> Doc:
        # The tagger splits the text as in training, and spans then grow to spaCy's own tokens.
        found: dict[Span, float] = {}
        for entity in self._tagger.entities(doc.text):
            span = doc.char_span(entity.start, entity.end, entity.label, alignment_mode="expand")
            if span and not any(token.ent_type for token in span):
                found[span] = entity.probability
        kept = filter_spans(found)
        for span in kept:
            span._.auction_probability = found[span]
        doc.ents = [*doc.ents, *kept]
        return doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        self._tagger.save(Path(path, _FILE))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._tagger = _load(Path(path, _FILE))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            return Path(folder, _FILE).read_bytes()

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, _FILE).write_bytes(content)
            return self.from_disk(folder)


def _load(path: Path) -> "Tagger":
    from auction_core._tasks.tagging.tagger import Tagger

    tagger = Tagger.load(path)
    if not tagger.model._decoder.tagset.spans:
        raise ConfigError(f"{path} labels single tokens, so it has no entities for auction_ner")
    return tagger
