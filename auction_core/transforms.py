"""Transforms of words and indicators, for any plugin's recipes. A tagger compiles these."""

from auction_core._recipes.indicators import Conjunction, NearestCentre, OneHot, Split, Which
from auction_core._recipes.runs import MentionIds, OtherMentions, Smooth
from auction_core._recipes.words import Form, FormName, Letters, Uncased

__all__ = [
    "Conjunction",
    "Form",
    "FormName",
    "Letters",
    "MentionIds",
    "NearestCentre",
    "OneHot",
    "OtherMentions",
    "Smooth",
    "Split",
    "Uncased",
    "Which",
]
