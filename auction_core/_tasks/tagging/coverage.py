"""What a tagging fit refuses before it starts: configs that need every token at once, and sizes."""

import warnings

import numpy as np

from auction_core._api.errors import AuctionWarning, ConfigError
from auction_core._config.plan import Plan
from auction_core._distributed.context import ComputeContext
from auction_core._runtime.memory import fits, free_bytes
from auction_core._tasks.coverage import refuse_what_needs_all_rows
from auction_core._tasks.tagging.config import TaggingConfig
from auction_core._tasks.tagging.stretches import SAMPLE_TOKENS, STRETCH_TOKENS
from auction_core._tasks.tagging.text import Text

# Measured with the preset `ner`, by benchmarks/scale_tagging.py.
_FIXED_BYTES, _BYTES_IN_MEMORY = 0.7e9, 4.4e3
_DRIVER_BYTES, _BYTES_IN_THE_SAMPLE, _BYTES_IN_THE_DRIVER = 0.8e9, 500, 100
_WORKER_BYTES = 0.7e9
_LONGEST_DOCUMENT = 2 * STRETCH_TOKENS


def check_plan(plan: Plan[TaggingConfig], context: ComputeContext) -> None:
    if plan.config.auction.sample is None:
        raise context.refuse("tagging without auction.sample; set it to a number such as 20000")
    refuse_what_needs_all_rows(plan, context)


def check_size(text: Text, context: ComputeContext | None) -> None:
    if context is None:
        size = _BYTES_IN_MEMORY * text.size
        if not fits(size := size + min(size, _FIXED_BYTES)):
            message = (
                f"a fit to {text.size:,} tokens may need {size / 1e9:.1f} GB of memory, and "
                f"{free_bytes() / 1e9:.1f} GB is free; --memory keeps the text on disk"
            )
            warnings.warn(message, AuctionWarning, stacklevel=2)
        return
    if (longest := np.diff(text.bounds).max()) > _LONGEST_DOCUMENT:
        raise context.refuse(
            f"a {'sentence' if text.document_starts is None else 'document'} of {longest:,} "
            f"tokens, as it is never split; the limit is {_LONGEST_DOCUMENT:,}"
        )
    size = _DRIVER_BYTES + _BYTES_IN_THE_SAMPLE * min(text.size, SAMPLE_TOKENS)
    size += _BYTES_IN_THE_DRIVER * text.size + _WORKER_BYTES
    if context.memory is not None and context.memory < size:
        least = np.ceil(size / 1e8) / 10
        raise ConfigError(f"a fit to {text.size:,} tokens needs --memory {least:g}GB or more")
