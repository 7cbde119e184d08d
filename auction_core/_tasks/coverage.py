"""What no task covers when its rows lie in parts."""

from typing import Any

from auction_core._config.plan import Plan
from auction_core._fitting.scorer import Scorer
from auction_core._parts.site import Site


def refuse_what_needs_all_rows(plan: Plan[Any], site: Site) -> None:
    if plan.final is not None:
        raise site.refuse(f"the final fit {plan.final.kind} of model.final")
    for name, featurizer in plan.featurizers.items():
        if isinstance(featurizer, Scorer) and not featurizer.forward:
            raise site.refuse(f"the scorer features.{name} without forward: true")
