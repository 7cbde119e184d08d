"""spaCy's DocBin, the `.spacy` file that `spacy train` reads."""

from collections.abc import Iterator
from typing import ClassVar

from auction_core._api.errors import DataError
from auction_core._api.installing import install_command
from auction_core._api.reader import Reader, Record, Source

_PREFIXES = {"B": "B-", "I": "I-", "O": "O"}  # A token with none has not been annotated.


class Docbin(Reader):
    """spaCy's .spacy files."""

    kind = "spacy"
    suffixes: ClassVar[tuple[str, ...]] = (".spacy",)

    def texts(self, source: Source) -> Iterator[Record]:
        try:
            from spacy.tokens import DocBin
            from spacy.vocab import Vocab
        except ImportError:
            raise DataError(f"{source.name} needs spaCy: {install_command('spacy')}") from None
        docs = list(DocBin().from_bytes(source.contents()).get_docs(Vocab()))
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
