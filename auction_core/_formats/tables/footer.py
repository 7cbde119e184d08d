"""How large a Parquet file says that it is once unpacked, which polars does not tell."""

from collections import Counter
from typing import Any, BinaryIO

from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

# The way through parquet.thrift: FileMetaData.row_groups, RowGroup.columns, ColumnChunk.meta_data.
_FIELDS: dict[int, Any] = {4: {1: {3: {5: "values", 6: "bytes"}}}}
_MAGIC = b"PAR1"


class _Protocol(TCompactProtocol):
    readString = TCompactProtocol.readBinary
    """`skip` would decode the bytes of a column's least and greatest values as text."""


def declared_size(stream: BinaryIO) -> Counter[str]:
    """The number of `values`, counting those in lists, and their `bytes`. Raises ValueError."""
    end = stream.seek(0, 2)
    stream.seek(max(end - 8, 0))
    tail = stream.read()
    length = int.from_bytes(tail[:4], "little")
    if tail[4:] != _MAGIC or length > end - 8:
        raise ValueError("it does not end as one does")
    stream.seek(end - 8 - length)
    totals: Counter[str] = Counter()
    try:
        _add(_Protocol(TMemoryBuffer(stream.read(length))), _FIELDS, totals)
    except Exception as error:  # Thrift asserts, and raises whatever comes, on damaged bytes.
        raise ValueError("its metadata cannot be read") from error
    return totals


def _add(protocol: Any, fields: dict[int, Any], totals: Counter[str]) -> None:
    protocol.readStructBegin()
    while (field := protocol.readFieldBegin())[1] != TType.STOP:
        _, kind, number = field
        if (wanted := fields.get(number)) is None:
            protocol.skip(kind)
        elif isinstance(wanted, str):
            totals[wanted] += abs(protocol.readI64())
        elif kind == TType.LIST:
            for _ in range(protocol.readListBegin()[1]):
                _add(protocol, wanted, totals)
            protocol.readListEnd()
        else:
            _add(protocol, wanted, totals)
        protocol.readFieldEnd()
    protocol.readStructEnd()
