"""How to add an extra. The package is on no index, where its name may be someone else's."""

import json
from importlib.metadata import distribution
from urllib.parse import urlsplit
from urllib.request import url2pathname

_NAME = "feature-auction"


def install_command(extra: str) -> str:
    """The command that installs an extra, from wherever the package itself came (PEP 610)."""
    origin = json.loads(distribution(_NAME).read_text("direct_url.json") or "{}")
    if not origin:
        return f'pip install ".[{extra}]", in the clone of {_NAME}'
    if "dir_info" in origin:
        editable = "-e " * bool(origin["dir_info"].get("editable"))
        return f'pip install {editable}"{url2pathname(urlsplit(origin["url"]).path)}[{extra}]"'
    if vcs := origin.get("vcs_info"):
        return f'pip install "{_NAME}[{extra}] @ {vcs["vcs"]}+{origin["url"]}@{vcs["commit_id"]}"'
    return f'pip install "{_NAME}[{extra}] @ {origin["url"]}"'
