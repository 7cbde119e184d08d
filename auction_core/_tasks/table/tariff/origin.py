"""The exported model travels in its own file, as text, so that an import needs nothing else.

From it the import learns how to read data, and tells the edits from the fitted values.
"""

import base64
import binascii
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from auction_core._api.errors import DataError
from auction_core._ledger import Ledger
from auction_core._model.profile import Profile
from auction_core._model.record import Record
from auction_core._model.storage import load_record, save_record
from auction_core._plugins.registry import Registry

_PIECE = 30_000  # A worksheet's cell holds 32,767 characters.
_MARK = "model"  # It keeps a piece from looking like a number or a formula.


def packed(record: Record) -> list[str]:
    """Base 32, which a change of letter case cannot harm. The run and its evidence stay behind."""
    census = record.census and record.census.model_copy(update={"stand_ins": {}})
    bare = replace(record, ledger=Ledger(record.ledger.experts), profile=Profile(), census=census)
    bare = replace(bare, findings=None, stability=None, rules=None)
    with tempfile.TemporaryDirectory() as folder:
        save_record(bare, path := Path(folder, "origin"))
        text = base64.b32encode(path.read_bytes()).decode()
    return [_MARK + text[at : at + _PIECE] for at in range(0, len(text), _PIECE)]


def unpacked(pieces: Iterable[str], registry: Registry, source: str) -> Record:
    text = "".join(piece[len(_MARK) :] for piece in pieces)
    try:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "origin")).write_bytes(base64.b32decode(text, casefold=True))
            record = load_record(path, registry)
    except (binascii.Error, ValueError, DataError):
        record = None
    if record is None or record.tariff is None:
        raise DataError(
            f"{source}: the cell `origin` of the base's row is {'damaged' if text else 'missing'}, "
            "and says what the tables are of; export the model again and copy that cell across"
        )
    return record
