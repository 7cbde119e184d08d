"""The core's own components. They arrive through the hook, as any plugin's do."""

from importlib import import_module
from typing import Any

from auction_core._api.hooks import hookimpl

_KINDS = {
    "auction_core._api.feature": "column.v1 pick.v1 product.v1 shift.v1 stack.v1",
    "auction_core._recipes.indicators": "joint.v1 nearest.v1 one_hot.v1 split.v1 which.v1",
    "auction_core._recipes.runs": "mention_ids.v1 other_mentions.v1 smooth.v1",
    "auction_core._recipes.words": "form.v1 letters.v1 uncased.v1",
    "auction_core._recipes.linear": "combine.v1 held_out.v1 inverse_link.v1 penalised.v1",
    "auction_core._recipes.cells": "bands.v1 level_groups.v1",
    "auction_core._recipes.ceiling": "ceiling.v1",
    "auction_core._recipes.formulas": "formula.v1",
    "auction_core._recipes.marks": "fires.v1 layouts.v1 marks.v1",
    "auction_core._recipes.shapes": "grid.v1 knots.v1 levels.v1",
    "auction_core._api.tokenizer": "treebank.v1 web.v1",
    "auction_core._formats.text.adaptive": "web.v2",
    "auction_core._recipes.trees": "trees.v1",
    "auction_core._model.preparation": "clip.v1 fill.v1 lower.v1 tokens.v1",
    "auction_core._stats.families.gaussian": "gaussian",
    "auction_core._stats.families.logistic": "binomial multinomial",
}
"""Where some kinds lie, so that a model which has no others is read without importing the rest."""


def _readers() -> list[type]:
    from auction_core._formats.tables.readers import TABLE_READERS
    from auction_core._formats.text.readers import TEXT_READERS

    return [*TABLE_READERS, *TEXT_READERS]


@hookimpl
def auction_components(role: str | None, kind: str | None) -> list[Any]:
    if role is None:
        return _everything()
    if role == "reader":
        return _readers()
    return [import_module(module) for module, kinds in _KINDS.items() if kind in kinds.split()]


def _everything() -> list[type]:
    from auction_core._api import feature, tokenizer
    from auction_core._engine import bidders
    from auction_core._fitting.learners.scikit import Sklearn
    from auction_core._fitting.ridge import Ridge
    from auction_core._formats.text.adaptive import AdaptiveTokenizer
    from auction_core._model import preparation
    from auction_core._recipes import (
        ceiling,
        cells,
        formulas,
        indicators,
        linear,
        marks,
        runs,
        shapes,
        trees,
        words,
    )
    from auction_core._stats.families import cox, gaussian, log_link, logistic, multilabel, ordinal

    return [
        *(bidders.Finite, bidders.Geometric, bidders.Universal, bidders.Usual),
        *(feature.Column, feature.Pick, feature.Product, feature.Shift, feature.Stack),
        *(gaussian.Gaussian, logistic.Binomial, logistic.Multinomial, multilabel.Multilabel),
        *(log_link.Poisson, log_link.Gamma, log_link.Tweedie, ordinal.Ordinal, cox.Cox),
        *(preparation.Clip, preparation.Fill, preparation.Lower, preparation.Tokens),
        *(linear.Combine, linear.HeldOut, linear.InverseLink, linear.Penalised, Ridge, Sklearn),
        *(cells.Bands, cells.LevelGroups),
        *(ceiling.Ceiling, formulas.Formula, marks.Fires, marks.Layouts, marks.Marks),
        *(shapes.Grid, shapes.Knots, shapes.Levels, trees.Trees),
        *(indicators.Conjunction, indicators.NearestCentre, indicators.OneHot, indicators.Split),
        *(indicators.Which, runs.MentionIds, runs.OtherMentions, runs.Smooth),
        *(words.Form, words.Letters, words.Uncased),
        *_readers(),
        *(tokenizer.Tokenizer, tokenizer.WebTokenizer, AdaptiveTokenizer),
    ]
