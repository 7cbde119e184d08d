"""A message never sends the user to an index for this package's name."""

import json
from importlib.metadata import distribution

import pytest

from auction_core import install_command

GIT = {"url": "https://example.org/a.git", "vcs_info": {"vcs": "git", "commit_id": "1f"}}


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        ({"url": "file:///my%20clone", "dir_info": {}}, 'pip install "/my clone[boost]"'),
        ({"url": "file:///a", "dir_info": {"editable": True}}, 'pip install -e "/a[boost]"'),
        (GIT, 'pip install "feature-auction[boost] @ git+https://example.org/a.git@1f"'),
        ({}, 'pip install ".[boost]", in the clone of feature-auction'),
    ],
)
def test_an_extra_comes_from_where_the_package_did(origin, command, monkeypatch):
    monkeypatch.setattr(
        type(distribution("feature-auction")), "read_text", lambda *_: json.dumps(origin)
    )
    assert install_command("boost") == command
