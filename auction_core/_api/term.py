"""A term of a model."""

from dataclasses import dataclass

from auction_core._api.feature import Feature

REMAINDER = "remainder"
_DENSE = (REMAINDER, "dense_ridge", "forest")


@dataclass(frozen=True)
class Term:
    """One discovery, one locked Feature, or the remainder, less any columns that the model
    already spanned."""

    feature: Feature
    expert: str | None = None
    """None if it was not tested."""
    round: int | None = None
    p_value: float | None = None
    learner: str | None = None
    """The kind of the Learner that made it, if one did."""
    pooled: int = 0
    """How many columns that learner drew on."""
    group: tuple[Feature, ...] = ()
    """The learner's inputs. This and `penalty` serve the final fit, and are not saved."""
    penalty: tuple[float, ...] | None = None
    """If it is a ridge on the group: for each input, the factor on `|weights|^2 / 2`, in the
    input's own units, beside a loss that is summed over the rows."""

    @property
    def is_remainder(self) -> bool:
        """Whether it is the shrunken sum of what the auction refused, which is no discovery."""
        return self.expert is None and self.learner == REMAINDER

    @property
    def is_dense(self) -> bool:
        """Whether it draws on all the columns alike, so that it singles none of them out."""
        return self.learner in _DENSE
