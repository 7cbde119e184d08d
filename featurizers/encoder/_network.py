"""Runs a transformer. This module alone imports torch, and is itself imported only on use."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
import transformers
from threadpoolctl import ThreadpoolController

from auction_core import ConfigError, usable_cores
from featurizers.encoder._checkpoint import Checkpoint, first_line

_BATCH_SUBWORDS = 2048
_PAD_TO = 4
_LONGEST = 512
_NOT_PLAIN = "is not a plain stack of layers, as BERT and its kin are"

if hasattr(os, "register_at_fork"):
    # A fork has none of its parent's OpenMP threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class _DeepEnoughError(Exception):
    """Ends a pass once the deepest layer that is wanted has been seen."""


class Network:
    """An encoder's tokenizer and layers. Layer 0 is the embeddings, and `depth` the output."""

    def __init__(self, name: str, folder: Path, *, exact: bool, head: str = "") -> None:
        """With a `head`, such as ForTokenClassification, the output is a score for each label."""
        able = torch.cpu.get_capabilities()
        halved = not exact and (able.get("avx512_bf16") or able.get("amx_bf16"))
        self._tokenizer, self._model = _load(
            name, folder, "bfloat16" if halved else "float32", head
        )
        self._lock, self._openmp = Lock(), ThreadpoolController().select(user_api="openmp")
        config = self._model.config
        self.depth: int = config.num_hidden_layers
        stacks = (m for m in self._model.modules() if isinstance(m, torch.nn.ModuleList))
        self._blocks = next((stack for stack in stacks if len(stack) == self.depth), None)
        if self._blocks is None or config.is_encoder_decoder:
            raise ConfigError(f"{name} {_NOT_PLAIN}")
        sample = self._tokenizer("a", return_special_tokens_mask=True)
        own = np.flatnonzero(np.equal(sample["special_tokens_mask"], 0))
        self._opening = sample["input_ids"][: own[0]]
        self._closing = sample["input_ids"][own[-1] + 1 :]
        self.lead = len(self._opening)
        """How many special tokens come before a run's own subwords."""
        # RoBERTa and its kin spend two of their positions on padding.
        positions = getattr(config, "max_position_embeddings", _LONGEST + 2) - 2
        longest = min(positions, self._tokenizer.model_max_length, _LONGEST) // _PAD_TO * _PAD_TO
        self.room: int = longest - self.lead - len(self._closing)
        """The most subwords in one run."""
        self._specials = set(self._tokenizer.all_special_ids) - {self._tokenizer.unk_token_id}
        self._try(name)

    def _try(self, name: str) -> None:
        """Some stacks, such as XLNet's, lay their states out in another way."""
        try:
            batch, length = [[*self._opening, 0, *self._closing]] * 2, 2 * _PAD_TO
            first, _ = (self._pass(batch, length, [layer]) for layer in (0, self.depth))
        except Exception as error:  # Any architecture may be asked for, and fails in its own way.
            raise ConfigError(f"{name} {_NOT_PLAIN} ({first_line(error)})") from error
        if self.room < 1 or first.shape[1:3] != (len(batch), length):
            raise ConfigError(f"{name} {_NOT_PLAIN}")

    def subwords(self, texts: Sequence[str]) -> list[list[int]]:
        """At least one for each text. What looks like a special token is read as plain text."""
        clean = [text.encode(errors="replace").decode() for text in texts]
        with self._lock:
            ids = self._tokenizer(clean, add_special_tokens=False, verbose=False)["input_ids"]
        return [self._plain(own) or [self._tokenizer.unk_token_id or 0] for own in ids]

    def _plain(self, ids: list[int]) -> list[int]:
        """XLM-R has `<s>` among its ordinary pieces too, so that is spelt out."""
        if self._specials.isdisjoint(ids):
            return ids
        spelt: list[int] = []
        for own, piece in zip(ids, self._tokenizer.convert_ids_to_tokens(ids), strict=True):
            is_special = own in self._specials
            spelt += self._tokenizer.convert_tokens_to_ids(list(piece)) if is_special else [own]
        return spelt

    def read(
        self, runs: Sequence[Sequence[int]], layers: Sequence[int]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each run's place in `runs`, and its states: (layers, subwords and specials, width).

        A run's padding depends on its own length alone, so its batch does not alter its states.
        """
        framed = [[*self._opening, *run, *self._closing] for run in runs]
        by_length = defaultdict(list)
        for at, ids in enumerate(framed):
            by_length[-(-len(ids) // _PAD_TO) * _PAD_TO].append(at)
        for length, members in by_length.items():
            size = _BATCH_SUBWORDS // length
            for batch in (members[start : start + size] for start in range(0, len(members), size)):
                states = self._pass([framed[at] for at in batch], length, layers)
                for row, at in enumerate(batch):
                    yield at, states[:, row, : len(framed[at])]

    def _pass(self, batch: list[list[int]], length: int, layers: Sequence[int]) -> np.ndarray:
        padding = self._tokenizer.pad_token_id or 0
        ids = torch.tensor([own + [padding] * (length - len(own)) for own in batch])
        mask = (torch.arange(length) < torch.tensor([[len(own)] for own in batch])).long()
        seen: dict[int, Any] = {}

        def keep(layer: int, _: Any, args: Any, named: Any) -> None:
            states = args[0] if args else named["hidden_states"]
            seen[layer] = states[:, :length]  # Longformer pads them further.
            if layer == max(layers):
                raise _DeepEnoughError

        assert self._blocks is not None
        most = min(torch.get_num_threads(), usable_cores())  # torch knows nothing of a quota.
        with self._lock, torch.inference_mode(), self._openmp.limit(limits=most):
            hooks = [
                self._blocks[layer].register_forward_pre_hook(
                    partial(keep, layer), with_kwargs=True
                )
                for layer in layers
                if layer < self.depth
            ]
            try:
                with suppress(_DeepEnoughError):
                    seen[self.depth] = self._model(input_ids=ids, attention_mask=mask)[0]
            finally:
                for hook in hooks:
                    hook.remove()
            found = torch.stack([seen[layer].float() for layer in layers]).numpy()
        return found if found.ndim == 4 else found[:, :, None]  # A text's scores are one row.


@lru_cache(maxsize=2)
def network(checkpoint: Checkpoint, *, exact: bool, head: str = "") -> Network:
    return Network(checkpoint.name, checkpoint.folder(), exact=exact, head=head)


def classifier(checkpoint: Checkpoint, head: str) -> tuple[int, tuple[str, ...]]:
    """A classifier's depth and labels, read without its weights."""
    with _loading(checkpoint.name):
        config = transformers.AutoConfig.from_pretrained(checkpoint.folder(), **_SAFELY)
    if not any(name.endswith(head) for name in config.architectures or [head]):
        raise ConfigError(
            f"{checkpoint.name} is a {config.architectures[0]}, and this task needs a model {head}"
        )
    return config.num_hidden_layers, tuple(map(config.id2label.get, range(config.num_labels)))


def shape(checkpoint: Checkpoint) -> tuple[int, int]:
    """An encoder's depth and width, read without its weights."""
    with _loading(checkpoint.name):
        config = transformers.AutoConfig.from_pretrained(checkpoint.folder(), **_SAFELY)
        return config.num_hidden_layers, config.hidden_size


_SAFELY = {"trust_remote_code": False, "local_files_only": True}


def _load(name: str, folder: Path, dtype: str, head: str) -> tuple[Any, Any]:
    with _loading(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, split_special_tokens=True, **_SAFELY
        )
        model, report = getattr(transformers, f"AutoModel{head}").from_pretrained(
            folder, dtype=dtype, use_safetensors=True, output_loading_info=True, **_SAFELY
        )
    if missing := sorted(key for key in report["missing_keys"] if head or "pooler" not in key):
        raise ConfigError(f"the encoder {name} lacks some of its weights, such as {missing[0]}")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ConfigError(f"the encoder {name} lacks its tokenizer's files")
    return tokenizer, model.eval()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Without the library's own bars, and its report of the heads that an encoder leaves out."""
    logging = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # A damaged folder can fail in any way.
        raise ConfigError(f"cannot load the encoder {name}: {first_line(error)}") from error
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
