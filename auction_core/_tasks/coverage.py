"""What no task covers when its rows lie in parts."""

from typing import Any

from auction_core._config.plan import Plan
from auction_core._distributed.context import ComputeContext
from auction_core._fitting.scorer import Scorer


def refuse_what_needs_all_rows(plan: Plan[Any], context: ComputeContext) -> None:
    if plan.final is not None:
        raise context.refuse(f"the final fit {plan.final.kind} of model.final")
    for name, featurizer in plan.featurizers.items():
        if not featurizer.works_in_parts:
            raise context.refuse(f"features.{name}, which looks across rows or needs them all")
        if isinstance(featurizer, Scorer) and not featurizer.forward:
            raise context.refuse(f"the scorer features.{name} without forward: true")
