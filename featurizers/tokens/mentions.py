"""What the other mentions of a word in its document look like."""

from auction_core import Feature, Featurizer, Group, View
from auction_core.transforms import Form, MentionIds, OtherMentions


def other_mentions(view: View, feature: Feature, *, column: str = "word") -> Feature:
    """The feature's mean over the document's other rows that have this row's word, in any case."""
    ids = MentionIds().of(Form(form="lower").of(view.column(column)), view.documents)
    return OtherMentions().of(feature, ids)


class Mentions(Featurizer):
    """A group's mean over the other mentions of the same word, in any case, in the document."""

    kind = "mentions"
    group: Group
    """The group to average."""
    column: str = "word"
    """The column of words."""

    def features(self, view: View) -> list[Feature]:
        return [other_mentions(view, item, column=self.column) for item in view.group(self.group)]


COMPONENTS = (Mentions,)
