"""Caps large amounts for a fit, and puts the excess back as a loading."""

import math
from dataclasses import replace

import numpy as np

from auction_core._api.errors import ConfigError
from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._model.history import Loading
from auction_core._model.record import Record
from auction_core._model.tariff import multiplies


def capped(
    family: Family, response: Response, cap: float | str | None
) -> tuple[Response, Loading | None]:
    """`cap` is an amount, or a percentile of the amounts above zero, such as "99%"."""
    if cap is None:
        return response, None
    if family.joint or not (family.quadratic or multiplies(family)):
        raise ConfigError(f"model.cap is for amounts, and the family {family.kind} predicts none")
    values, shares = response.values, response.shares
    if isinstance(cap, str):
        if not (values > 0).any():
            raise ConfigError(
                f"model.cap is a percentile of amounts above 0, and {response.name!r} has none"
            )
        # Rounded, so that it reads well and is no one's own amount.
        cap = float(f"{np.percentile(values[values > 0], float(cap.removesuffix('%'))):.3g}")
    kept = np.minimum(values, cap)
    whole, part = shares @ values / len(values), shares @ kept / len(values)
    shift = math.log(whole / part) if multiplies(family) else whole - part
    loading = Loading(
        cap=cap, capped=int((values > cap).sum()), shift=shift, multiplies=multiplies(family)
    )
    return replace(response, values=kept), loading


def loaded(record: Record, loading: Loading | None) -> Record:
    """The record of a fit to capped amounts, made to predict whole ones."""
    return replace(record.shifted(loading.shift), loading=loading) if loading else record
