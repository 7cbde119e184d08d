"""spaCy's DocBin, the `.spacy` file that `spacy train` reads."""

from collections.abc import Iterator
from typing import Any, ClassVar

from auction_core._api.errors import DataError
from auction_core._api.installing import install_command
from auction_core._api.reader import Reader, Record
from auction_core._formats.problems import quote_all

_PREFIXES = {"B": "B-", "I": "I-", "O": "O"}  # A token with none has not been annotated.


class Docbin(Reader):
    """spaCy's .spacy files."""

    kind = "spacy"
    suffixes: ClassVar[tuple[str, ...]] = (".spacy",)

    def texts(self, source: Any) -> Iterator[Record]:
        try:
            from spacy.tokens import DocBin
            from spacy.vocab import Vocab
        except ImportError:
            raise DataError(f"{source.name} needs spaCy: {install_command('spacy')}") from None
        docs = list(DocBin().from_bytes(source.contents()).get_docs(Vocab()))
        if (group := _span_group(docs, source)) is not None:
            yield from (_with_spans(doc, group) for doc in docs)
            return
        layers = {"ner": ("ENT_IOB",), "pos": ("POS", "TAG")}
        keys = [k for k in layers if any(d.has_annotation(a) for d in docs for a in layers[k])]
        for number, doc in enumerate(docs, 1):
            for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc]:
                tokens = [token for token in sentence if token.text.strip()]
                found = {
                    "ner": [_PREFIXES.get(t.ent_iob_, "") + t.ent_type_ for t in tokens],
                    "pos": [token.pos_ or token.tag_ for token in tokens],
                }
                tags = {key: found[key] for key in keys}
                yield {"doc": number, "tokens": [token.text for token in tokens], **tags}


def _span_group(docs: list[Any], source: Any) -> str | None:
    """The key of `doc.spans` to read: the one that is asked for, or the only place with spans."""
    groups = sorted({name for doc in docs for name, spans in doc.spans.items() if len(spans)})
    if (wanted := source.options.label) or source.labelled is False or not groups:
        return wanted if wanted in groups else None
    if source.options.prefer == "labels" and any(doc.has_annotation("TAG") for doc in docs):
        return None
    hint = f"has spans in doc.spans under {quote_all(groups)}; --set data.label={groups[0]} reads"
    if any(doc.ents for doc in docs):
        source.warn(f"doc.ents is read, but it also {hint} those")
        return None
    if len(groups) > 1:
        raise DataError(f"{source.name} {hint} one group")
    source.note("span group", groups[0])
    return groups[0]


def _with_spans(doc: Any, group: str) -> Record:
    tokens = [{"start": token.idx, "end": token.idx + len(token)} for token in doc]
    spans = [
        {"start": span.start_char, "end": span.end_char, "label": span.label_, "text": span.text}
        for span in doc.spans.get(group, ())
    ]
    return {"text": doc.text, "tokens": tokens, "spans": spans, group: spans}
