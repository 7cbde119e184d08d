"""Which pretrained weights a model stands on, and where they lie on this machine."""

import hashlib
import os
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from auction_core import ConfigError, DataError, install_command, progress
from featurizers.encoder import _own_settings

# All that decides an encoder's output, and nothing that could hold code or a pickle.
_FILES = (
    *("config.json", "model.safetensors", "model-*-of-*.safetensors"),
    *("model.safetensors.index.json", "tokenizer.json", "tokenizer_config.json"),
    *("special_tokens_map.json", "added_tokens.json", "vocab.txt", "vocab.json", "merges.txt"),
    *("spiece.model", "spm.model", "sentencepiece.bpe.model"),
)
SEARCH = "AUCTION_ENCODERS"


class Checkpoint(BaseModel):
    """A hub model at one commit, or a folder, with the SHA-256 of its files."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: str
    revision: str | None
    """None for a folder."""
    digest: str

    @classmethod
    def named(cls, name: str, revision: str | None) -> Self:
        """What a config's `model` stands for today."""
        _require_extra()
        folder = Path(name).expanduser()
        if folder.is_dir():
            if revision is not None:
                raise ConfigError(f"{name} is a folder, so it has no revision {revision!r}")
            found, revision = str(folder.resolve()), None
        elif folder.is_absolute() or name.startswith("."):
            raise ConfigError(f"the encoder {name} is not a folder")
        else:
            folder = _download(name, revision)
            found, revision = name, folder.name
        if not any(path.suffix == ".safetensors" for path in _files(folder)):
            raise ConfigError(
                f"the encoder {name} has no model.safetensors; weights in other formats can run "
                "code as they load, so they are never read"
            )
        return cls(name=found, revision=revision, digest=_digest(folder))

    def folder(self) -> Path:
        """A folder with exactly these weights. The network is the last resort."""
        _require_extra()
        places = [Path(place) for place in os.environ.get(SEARCH, "").split(os.pathsep) if place]
        for place in [*places, *_downloaded(self.name, self.revision)]:
            if _digest(place) == self.digest:
                return place
        folder = Path(self.name) if self.revision is None else _download(self.name, self.revision)
        if (digest := _digest(folder)) != self.digest:
            fault = f"has other weights now ({digest[:12]})" if _files(folder) else "is not there"
            raise DataError(
                f"the model was trained with the encoder {self.name} ({self.digest[:12]}), which "
                f"{fault}; set {SEARCH} to a folder that holds the original, or fit again"
            )
        return folder

    @property
    def title(self) -> str:
        return Path(self.name).name


@lru_cache(maxsize=1)
def _require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise ConfigError(
            f"pretrained encoders need transformers and torch: {install_command('encoder')}"
        )


def _downloaded(name: str, revision: str | None) -> list[Path]:
    from huggingface_hub import try_to_load_from_cache

    path = revision and try_to_load_from_cache(name, "config.json", revision=revision)
    return [Path(path).parent] if path and isinstance(path, str) else []


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    try:
        with progress(f"Fetching {name}"), disable_progress_bars():
            wanted = [*_FILES, *_own_settings.FILES]
            return Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
    except Exception as error:  # The hub's client has no one base class for its errors.
        raise DataError(
            f"the encoder {name!r} is not a folder, and cannot be fetched from the model hub: "
            f"{first_line(error)}"
        ) from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _files(folder: Path) -> list[Path]:
    return sorted(path for pattern in _FILES for path in folder.glob(pattern) if path.is_file())


def _digest(folder: Path) -> str:
    return digest_of(_files(folder))


def digest_of(files: list[Path]) -> str:
    stats = [(path, path.stat()) for path in files]
    return _hashed(tuple((path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats))


@lru_cache(maxsize=16)
def _hashed(files: tuple[tuple[Path, int, int, int], ...]) -> str:
    """Files are read again only once their size or their times have changed."""
    whole = hashlib.sha256()
    for path, *_ in files:
        with path.open("rb") as stream:
            whole.update(path.name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return whole.hexdigest()
