"""The keys that only a tagging config has."""

from typing import Literal

from pydantic import Field

from auction_core._api.plugin import Group
from auction_core._config.schema import Config, Data, Tokenized
from auction_core._engine.rules import Section
from auction_core._formats.options import TagOptions


class TaggingData(TagOptions, Data):
    cluster: Literal["documents", "sentences"] = Field(
        default="documents",
        description="What standard errors treat as independent: documents where they are marked, "
        "or runs of sentences.",
    )


class Decoding(Section):
    """The keys of the `model` section that prediction may change, with no refit."""

    recall_bias: float = Field(default=0.0, allow_inf_nan=False)
    """Added in decoding to the score of each token inside an entity, to trade precision for
    recall. The probabilities of entities are not changed."""
    threshold: float = Field(default=0.0, ge=0, le=1)
    """Entities with a lower probability are dropped."""
    abstain: float = Field(default=0.0, ge=0, le=1)
    """Any answer with a lower probability gets the label `?`, even that a token is no entity."""


class ChainOptions(Decoding):
    """The `model` section: the linear chain that is fitted over the accepted terms."""

    lowercase: bool = False
    """Lower the case of every word first, in training and in prediction."""
    uncased: float = Field(default=0.0, ge=0, le=1)
    """The share of the training text that is also learnt in lower case or in capitals."""
    background: tuple[Group, ...] = ()
    """Groups that join the final fit whole, with no test and no promise."""
    epochs: int = Field(default=10, ge=1)
    """Passes over the data. Small data gets more."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """The chance that an input is hidden in each step of training."""
    ridge: float = Field(default=0.1, ge=0)
    """The penalty on the squares of an average group's weights. The data sets each group's own."""
    margin: float = Field(default=0.0, ge=0, le=10)
    """In training, the true state must beat the others by this much."""
    compact: bool = False
    """Make the model about a quarter of the size: round the weights of indicators, and hold the
    vectors of rare words that training did not meet more roughly."""


class TaggingConfig(Tokenized, Config):
    data: TaggingData = TaggingData()
    model: ChainOptions = ChainOptions()
