"""A plugin's method that cannot be called, or fails, is reported with its file and line."""

import pytest

from auction_core import Expert, Family, Learner, PluginError, Transform


@pytest.mark.parametrize(
    ("base", "name", "due"),
    [
        (Transform, "describe", "self, inputs"),
        (Transform, "describe_column", "self, inputs, index"),
        (Transform, "output_width", "self, inputs"),
        (Learner, "describe", "self, inputs"),
        (Family, "describe", "self, name, labels"),
        (Expert, "start", "self, view"),
    ],
)
def test_a_wrong_signature_is_named_with_the_right_one(base, name, due):
    with pytest.raises(PluginError, match=rf"as {name}\({due}\) \(.*test_signatures.py, line \d+"):
        type(base)("Mine", (base,), {"__module__": __name__, name: lambda self: "x"})


def test_a_name_that_fails_is_traced():
    class Mine(Transform):
        kind = "test.mine.v1"

        def describe(self, inputs):
            return inputs[3].name

    with pytest.raises(PluginError, match=r"IndexError.*test_signatures.py, line \d+"):
        _ = Mine().of().name
