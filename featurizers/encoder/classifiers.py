"""What a pretrained classifier of tokens or of texts says, in its own labels."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from auction_core import Feature, Transform, View
from featurizers.encoder._checkpoint import Checkpoint
from featurizers.encoder._opinions import OfWordsOrTexts
from featurizers.encoder._reading import FromEncoder, Passage
from featurizers.encoder.texts import TextStates
from featurizers.encoder.words import WordStates

if TYPE_CHECKING:
    from featurizers.encoder._network import Network

_WINDOW, _SUBWORDS = 300, 512


class WordScores(WordStates):
    """A token classifier's score of each word for each label."""

    kind = "classifier.words.v1"
    head = "ForTokenClassification"


class TextScores(TextStates):
    """A text classifier's score for each label. It reads as much of a text as it takes at once."""

    kind = "classifier.texts.v1"
    head = "ForSequenceClassification"

    def _encode(
        self, network: "Network", passages: list[Passage]
    ) -> Iterator[tuple[int, np.ndarray]]:
        runs = network.subwords([text for (text,) in passages])
        return network.read([ids[: min(self.length, network.room)] for ids in runs], self.together)


class Opinion(Transform):
    """A classifier's scores less their mean, or the probabilities that they stand for."""

    kind = "classifier.opinion.v1"
    rowwise = True
    title: str
    labels: tuple[str, ...]
    probabilities: bool

    def apply(self, scores: np.ndarray) -> np.ndarray:
        if scores.ndim == 1:  # It predicts a number.
            return scores
        if not self.probabilities:
            return scores - scores.mean(axis=1, keepdims=True)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{self.title} {'probabilities' if self.probabilities else 'scores'}"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"{self.title} {'p' if self.probabilities else 'score'}({self.labels[index]})"


class Classifier(FromEncoder, OfWordsOrTexts):
    """The scores and probabilities of a Hugging Face classifier, whose labels may be any.

    A tagger takes a classifier of tokens, and any other task one of whole texts.
    """

    kind = "huggingface"
    model: str
    """A model's name on the Hugging Face hub, or a folder. It must have safetensors weights."""

    def features(self, view: View) -> list[Feature]:
        checkpoint, words = Checkpoint.named(self.model, self.revision), self._words(view)
        from featurizers.encoder._cache import training
        from featurizers.encoder._network import classifier

        depth, labels = classifier(checkpoint, (TextScores if words is None else WordScores).head)
        shared: dict[str, Any] = {"encoder": checkpoint, "exact": self.exact, "width": len(labels)}
        shared |= {"layer": depth, "together": (depth,)}
        if words is None:
            blocks = [TextScores(**shared, length=_SUBWORDS).of(text) for text in self._texts(view)]
        else:
            ones = np.ones(len(labels), np.float32)
            scores = WordScores(**shared, window=_WINDOW, centre=0 * ones, scale=ones)
            # Such models are trained on single sentences, so each is a document to them.
            blocks = [scores.of(words, view.sequences, view.sequences)]
        with training():
            for block in blocks:
                view.values(block)
        return [
            Opinion(title=checkpoint.title, labels=labels, probabilities=form).of(block)
            for block in blocks
            for form in (True, False)[: len(labels)]
        ]


COMPONENTS = (Classifier, Opinion, TextScores, WordScores)
