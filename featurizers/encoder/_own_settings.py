"""How a sentence-transformers model was trained to read a text, as its own files say."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast, get_args

from auction_core import ConfigError

Pooling = Literal["mean", "cls", "max", "lasttoken"]
FILES = ("sentence_bert_config.json", "1_Pooling/config.json", "config_sentence_transformers.json")
_SPECIALS = 2
_ONE_RUN, _USUAL_LIMIT = 508, 512  # Four subwords more are not worth a second run.


class OwnSettings(NamedTuple):
    length: int | None
    """In subwords, without the special tokens."""
    pooling: Pooling
    prompt: str
    lowercase: bool


def own_settings(folder: Path) -> OwnSettings:
    reading, pooling, model = (_object(folder / name) for name in FILES)
    if isinstance(length := reading.get("max_seq_length"), int):
        length = (_ONE_RUN if _ONE_RUN < length <= _USUAL_LIMIT else length) - _SPECIALS
    flags = [key for key, on in pooling.items() if key.startswith("pooling_mode_") and on is True]
    modes = [flag.split("_")[2] for flag in flags] or [pooling.get("pooling_mode", "mean")]
    if len(modes) > 1 or modes[0] not in get_args(Pooling):
        raise ConfigError(
            f"{folder / FILES[1]} pools by {' and '.join(map(str, modes))}, and only one of "
            f"{', '.join(get_args(Pooling))} is covered"
        )
    prompt = (model.get("prompts") or {}).get(model.get("default_prompt_name"), "")
    return OwnSettings(length, cast(Pooling, modes[0]), prompt, bool(reading.get("do_lower_case")))


def _object(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise ConfigError(f"{path} is not a JSON object ({error})") from error
