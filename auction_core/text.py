"""The public names for work on text."""

from typing import TYPE_CHECKING

from auction_core._api.disclosure import in_two_sources, is_private, showable, sources_of
from auction_core._api.tokenizer import Tokenizer, WebTokenizer
from auction_core._lazy import lazy_names as _lazy_names

if TYPE_CHECKING:
    from auction_core._fitting.scorer import Scorer
    from auction_core._formats.text.corpus import Corpus
    from auction_core._formats.text.sentences import read_sentences
    from auction_core._formats.text.tagged import read_conll
    from auction_core._tasks.cloze.estimator import Cloze
    from auction_core._tasks.documents.estimators import DocumentClassifier, DocumentRegressor
    from auction_core._tasks.documents.similarity import DocumentIndex
    from auction_core._tasks.rows.explanation import Explanation
    from auction_core._tasks.senses.estimator import SenseClassifier
    from auction_core._tasks.tagging.raw import Entity
    from auction_core._tasks.tagging.tagger import Tagger
else:
    __getattr__, __dir__ = _lazy_names(
        __name__,
        {
            "Cloze": "_tasks.cloze.estimator",
            "Corpus": "_formats.text.corpus",
            "DocumentClassifier": "_tasks.documents.estimators",
            "DocumentIndex": "_tasks.documents.similarity",
            "DocumentRegressor": "_tasks.documents.estimators",
            "Entity": "_tasks.tagging.raw",
            "Explanation": "_tasks.rows.explanation",
            "Scorer": "_fitting.scorer",
            "SenseClassifier": "_tasks.senses.estimator",
            "Tagger": "_tasks.tagging.tagger",
            "read_conll": "_formats.text.tagged",
            "read_sentences": "_formats.text.sentences",
        },
    )

__all__ = [
    "Cloze",
    "Corpus",
    "DocumentClassifier",
    "DocumentIndex",
    "DocumentRegressor",
    "Entity",
    "Explanation",
    "Scorer",
    "SenseClassifier",
    "Tagger",
    "Tokenizer",
    "WebTokenizer",
    "in_two_sources",
    "is_private",
    "read_conll",
    "read_sentences",
    "showable",
    "sources_of",
]
