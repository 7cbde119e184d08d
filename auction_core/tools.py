"""What the commands do besides fitting and using a model, with the results as plain data."""

from typing import TYPE_CHECKING

from auction_core._lazy import lazy_names as _lazy_names
from auction_core._plugins.discovery import plugin_commands
from auction_core._plugins.files import using_plugins

if TYPE_CHECKING:
    from auction_core._config.document import parse_settings
    from auction_core._model.summary import aligned, printable
    from auction_core._tasks.documents.comparison import compare_classifiers
    from auction_core._tools.checking import check_file
    from auction_core._tools.demo import demo_data
    from auction_core._tools.installed import config_schema, installed_plugins, preset_text
    from auction_core._tools.scaffold import new_plugin
else:
    __getattr__, __dir__ = _lazy_names(
        __name__,
        {
            "aligned": "_model.summary",
            "check_file": "_tools.checking",
            "compare_classifiers": "_tasks.documents.comparison",
            "config_schema": "_tools.installed",
            "demo_data": "_tools.demo",
            "installed_plugins": "_tools.installed",
            "new_plugin": "_tools.scaffold",
            "parse_settings": "_config.document",
            "preset_text": "_tools.installed",
            "printable": "_model.summary",
        },
    )

__all__ = [
    "aligned",
    "check_file",
    "compare_classifiers",
    "config_schema",
    "demo_data",
    "installed_plugins",
    "new_plugin",
    "parse_settings",
    "plugin_commands",
    "preset_text",
    "printable",
    "using_plugins",
]
