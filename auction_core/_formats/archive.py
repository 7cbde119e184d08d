"""The container for models, dictionaries and counts: a zip of JSON and `.npy` members.

    header.json        {"format": "feature-auction", "kind": ..., "version": ..., "arrays": COUNT}
    meta.json          whatever the kind needs
    arrays/NAME.npy    numbers or fixed-width strings, never objects

Reading runs no code and extracts nothing to disk. The same content gives the same bytes.
"""

import io
import json
import math
import zlib
from collections.abc import Mapping
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.jsonlines import parse_json
from auction_core._formats.opening import PathLike, display_name, open_binary
from auction_core._formats.output import replacing

_FORMAT = "feature-auction"
_DEFLATE_BYTES = 2**24
# What zipfile, json and numpy's header parser raise on bytes that they cannot read.
_DAMAGE = (
    *(BadZipFile, EOFError, KeyError, OSError, OverflowError, RuntimeError),
    *(SyntaxError, TokenError, TypeError, ValueError, zlib.error),
)


def write_archive(
    path: PathLike,
    *,
    kind: str,
    version: int,
    meta: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
) -> None:
    """Save JSON-ready `meta` and named arrays atomically, as version `version` of `kind`."""
    header = {"format": _FORMAT, "kind": kind, "version": version, "arrays": len(arrays)}
    allowance = limits.ARCHIVE_GROWTH_BYTES - limits.ARCHIVE_JSON_BYTES
    with replacing(path) as stream, ZipFile(stream, "w") as archive:
        archive.writestr(_member("header.json", deflate=False), json.dumps(header))
        archive.writestr(_member("meta.json", deflate=True), json.dumps(dict(meta)))
        for name in sorted(arrays):
            array = np.asarray(arrays[name], order="C")
            # Floats hardly shrink, and large arrays take too long.
            deflate = array.dtype.kind != "f" and array.nbytes <= min(_DEFLATE_BYTES, allowance)
            allowance -= array.nbytes * deflate
            member = _member(f"arrays/{name}.npy", deflate=deflate)
            member.file_size = array.nbytes  # zipfile chooses its 64-bit form from this.
            with archive.open(member, "w") as out:
                npy.write_array(out, array, version=(1, 0), allow_pickle=False)


def _member(name: str, *, deflate: bool) -> ZipInfo:
    member = ZipInfo(name)  # Dated 1980, not now.
    member.compress_type = ZIP_DEFLATED if deflate else ZIP_STORED
    member.create_system = 3
    member.external_attr = 0o644 << 16
    return member


def read_archive(
    path: PathLike, *, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray], int]:
    """Load `(meta, arrays, found_version)` from an archive of `kind`, no newer than `version`."""
    name = display_name(path)
    with open_binary(path) as opened:
        stream = opened if opened.seekable() else io.BytesIO(opened.read())
        if not b"PK\x03\x04".startswith(stream.read(4)):
            raise DataError(f"{name} is not a {kind} file of {_FORMAT}.")
        try:
            size = stream.seek(0, io.SEEK_END)
            with ZipFile(stream) as archive:
                check_unpacked_size(archive, size, name)
                header = _header(archive, name, kind, version)
                arrays = {
                    member.removeprefix("arrays/").removesuffix(".npy"): _array(archive, member)
                    for member in archive.namelist()
                    if member not in ("header.json", "meta.json")
                }
                # No checksum covers a zip's index, where one wrong byte can hide members.
                if len(arrays) != header.get("arrays", len(arrays)):
                    raise ValueError("arrays are missing")
                return _json(archive, "meta.json"), arrays, header["version"]
        except DataError:
            raise
        except _DAMAGE as error:
            raise DataError(f"{name} is truncated or damaged ({error}).") from error
        except MemoryError:
            raise DataError(f"{name} is too large for the memory that is free.") from None


def check_unpacked_size(archive: ZipFile, size: int, name: str) -> None:
    """Refuse a zip file of `size` bytes that would unpack to far more, before unpacking any."""
    members = archive.infolist()
    # zipfile bounds its buffers only for these two methods.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise BadZipFile("a member has an unsupported compression method")
    unpacked = sum(member.file_size for member in members)
    if unpacked > size + limits.ARCHIVE_GROWTH_BYTES:
        raise DataError(
            f"{name} would unpack to {unpacked:,} bytes, over the limit of "
            f"{limits.ARCHIVE_GROWTH_BYTES:,} more than its own size."
        )


def _header(archive: ZipFile, name: str, kind: str, newest: int) -> dict[str, Any]:
    header = _json(archive, "header.json") if "header.json" in archive.namelist() else {}
    found = header.get("version")
    if header.get("format") != _FORMAT or not isinstance(found, int):
        raise DataError(f"{name} is not a {kind} file of {_FORMAT}.")
    if header["kind"] != kind:
        raise DataError(f"{name} is a {header['kind']} file, not a {kind} file.")
    if found > newest:
        raise DataError(
            f"{name} is in the newer {kind} format {found} and this release reads up to "
            f"{newest}, so upgrade {_FORMAT}."
        )
    return header


def _json(archive: ZipFile, member: str) -> dict[str, Any]:
    size = archive.getinfo(member).file_size
    if size > limits.ARCHIVE_JSON_BYTES:
        raise ValueError(f"{member} is over the limit of {limits.ARCHIVE_JSON_BYTES:,} bytes")
    with archive.open(member) as stream:
        value = parse_json(stream.read(size).decode())
    if not isinstance(value, dict):
        raise ValueError(f"{member} is not a JSON object")
    return value


def _array(archive: ZipFile, member: str) -> np.ndarray:
    """Read an array once its header agrees with the member's size, as numpy allocates on trust."""
    with archive.open(member) as stream:
        npy.read_magic(stream)
        shape, _, dtype = npy.read_array_header_1_0(stream)
        if dtype.kind not in "biufcSUMm" or dtype.itemsize == 0:
            raise ValueError(f"{member} holds neither numbers nor strings")
        if len(shape) > limits.ARRAY_DIMENSIONS:
            raise ValueError(f"{member} is over the limit of {limits.ARRAY_DIMENSIONS} dimensions")
        if math.prod(shape) * dtype.itemsize != archive.getinfo(member).file_size - stream.tell():
            raise ValueError(f"{member} does not hold the shape {shape} that it claims")
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)
