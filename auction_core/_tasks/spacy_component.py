"""The spaCy component `auction_ner`.

spaCy imports this module whenever it makes any pipeline, so the rest is imported only on use.
"""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from auction_core._api.errors import ConfigError

if TYPE_CHECKING:
    from auction_core._tasks.tagging.raw import Entity
    from auction_core._tasks.tagging.tagger import Tagger

_FILE = "tagger.model"


@Language.factory(
    "auction_ner",
    default_config=dict.fromkeys(["model", "threshold", "recall_bias", "abstain", "plugin"]),
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    threshold: float | None,
    recall_bias: float | None,
    abstain: float | None,
    plugin: str | list[str] | None,
) -> "EntityComponent":
    decoding = {"threshold": threshold, "recall_bias": recall_bias, "abstain": abstain}
    return EntityComponent(model, decoding, [plugin] if isinstance(plugin, str) else plugin or [])


class EntityComponent:
    """Adds a saved tagger's entities to `doc.ents`, around any that are set or blocked."""

    def __init__(
        self, path: str | None, decoding: Mapping[str, float | None], plugins: list[str]
    ) -> None:
        self._path, self._decoding, self._plugins = path, decoding, plugins
        _declare_extension()

    def __getstate__(self) -> dict[str, Any]:
        """With the tagger itself, since the path may mean nothing where the pickle is opened."""
        return vars(self) | {"_tagger": self._tagger} if self.labels else vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _declare_extension()

    @cached_property
    def _tagger(self) -> "Tagger":
        """Read on first use: a saved pipeline has its own copy, and the path may be long gone."""
        if self._path is None:
            raise ConfigError('auction_ner needs a tagger: add it with config={"model": PATH}')
        return _load(Path(self._path), self._plugins).with_decoding(**self._decoding)

    @property
    def labels(self) -> tuple[str, ...]:
        """The types of entity. spaCy also asks while it loads a pipeline, before there are any."""
        if "_tagger" not in vars(self) and not (self._path and Path(self._path).is_file()):
            return ()
        return self._tagger.model._decoder.tagset.labels

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self._tagger.entities(doc.text))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(self._annotated, batch, self._tagger.pipe(doc.text for doc in batch))

    def score(self, examples: Iterable[Any], **_: Any) -> dict[str, Any]:
        """What spaCy's own recogniser gives `nlp.evaluate`."""
        return get_ner_prf(examples)

    def _annotated(self, doc: Doc, entities: list["Entity"]) -> Doc:
        # The tagger splits the text as in training, and spans then grow to spaCy's own tokens.
        found: list[tuple[Span, float]] = []
        for entity in entities:
            span = doc.char_span(entity.start, entity.end, entity.label, alignment_mode="expand")
            if span and not any(token.ent_iob_ in ("B", "I") for token in span):
                found.append((span, entity.probability))
        # Entities that share one of spaCy's tokens cannot be told apart, so neither is set.
        taken, labels, kept = (
            Counter(token.i for span, _ in found for token in span),
            self.labels,
            [],
        )
        for span, probability in found:
            if span.label_ in labels and all(taken[token.i] == 1 for token in span):
                span._.auction_probability = probability
                kept.append(span)
        unsure = taken.keys() - {token.i for span in kept for token in span}
        # A blocked token begins an entity with no type. An abstention is left as missing.
        doc.set_ents(
            kept,
            missing=[doc[at : at + 1] for at in unsure],
            outside=[doc[t.i : t.i + 1] for t in doc if not t.ent_iob and t.i not in taken],
            default="unmodified",
        )
        return doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        self._tagger.save(Path(path, _FILE))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """A saved pipeline's own config must not make it run a file, so `plugin` is not used."""
        self._tagger = _load(Path(path, _FILE), []).with_decoding(**self._decoding)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            return Path(folder, _FILE).read_bytes()

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, _FILE).write_bytes(content)
            return self.from_disk(folder)


def _declare_extension() -> None:
    if not Span.has_extension("auction_probability"):
        Span.set_extension("auction_probability", default=None)


def _load(path: Path, plugins: list[str]) -> "Tagger":
    from auction_core._tasks.tagging.tagger import Tagger

    tagger = Tagger.load(path, plugins=plugins)
    if not tagger.model._decoder.tagset.spans:
        raise ConfigError(f"{path} labels single tokens, so it has no entities for auction_ner")
    return tagger
