"""What a family fits for itself once the terms have their coefficients."""

from dataclasses import replace

from auction_core._api.response import Response
from auction_core._arrays import as_block
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator


def with_family_fitted(record: Record, response: Response, evaluator: Evaluator) -> Record:
    """A joint family's loss leaves the intercept free, so it is set to centre the scores."""
    if not record.family.joint:
        return record
    scores = as_block(evaluator.rows(Predictor(record).recipe)).astype(float)
    if record.tariff:  # Its base is a rounded figure, and the family can make up the difference.
        centred = record.shifted(-(response.shares @ scores).item() / len(scores))
        scores = scores + (centred.intercept - record.intercept)
        return replace(centred, family=record.family.fitted(scores, response))
    centre = response.shares @ scores / len(scores)
    family = record.family.fitted(scores - centre, response)
    if estimates := record.estimates:
        unshrunk = estimates.unshrunk.copy()
        unshrunk[0] -= centre
        estimates = estimates.model_copy(update={"unshrunk": unshrunk})
    return replace(record, family=family, intercept=record.intercept - centre, estimates=estimates)
