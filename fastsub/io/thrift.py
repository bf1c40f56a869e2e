"""Thrift's compact protocol, as far as Parquet's footers use it. It reads what pyarrow wrote."""

from io import BytesIO
from typing import Any

TRUE, FALSE, I32, BINARY, LIST, STRUCT = 1, 2, 5, 8, 9, 12
_FIXED_BYTES = {TRUE: 0, FALSE: 0, 3: 1, 7: 8}  # a byte and a double are kept as their bytes
_LONG_LIST = 15

# Each field's type and value, by its number. A list's value is its items' type, and the items.
Struct = dict[int, tuple[int, Any]]


def read_struct(stream: BytesIO, last_field: int | None = None) -> Struct:
    fields, number = Struct(), 0
    while number != last_field and (head := stream.read(1)[0]):
        step, kind = divmod(head, 16)
        number = number + step if step else _read(stream, I32)
        fields[number] = kind, _read(stream, kind)
    return fields


def struct_bytes(fields: Struct) -> bytes:
    parts, last = [], 0
    for number, (kind, value) in sorted(fields.items()):
        step, last = number - last, number
        head = bytes([16 * step + kind]) if step < 16 else bytes([kind]) + _bytes(number, I32)
        parts += [head, _bytes(value, kind)]
    return b"".join([*parts, b"\0"])


def _read(stream: BytesIO, kind: int) -> Any:
    if kind in _FIXED_BYTES:
        return stream.read(_FIXED_BYTES[kind])
    if kind == STRUCT:
        return read_struct(stream)
    if kind == LIST:
        length, kind = divmod(stream.read(1)[0], 16)
        length = _read_varint(stream) if length == _LONG_LIST else length
        return kind, [_read(stream, kind) for _ in range(length)]
    number = _read_varint(stream)
    return stream.read(number) if kind == BINARY else (number >> 1) ^ -(number & 1)


def _bytes(value: Any, kind: int) -> bytes:
    if kind in _FIXED_BYTES:
        return bytes(value)
    if kind == STRUCT:
        return struct_bytes(value)
    if kind == LIST:
        kind, items = value
        head = bytes([16 * min(len(items), _LONG_LIST) + kind])
        head += _varint(len(items)) if len(items) >= _LONG_LIST else b""
        return head + b"".join(_bytes(item, kind) for item in items)
    if kind == BINARY:
        return _varint(len(value)) + bytes(value)
    return _varint((value << 1) ^ (value >> 63))


def _read_varint(stream: BytesIO) -> int:
    number = shift = 0
    while (byte := stream.read(1)[0]) > 127:
        number, shift = number | (byte & 127) << shift, shift + 7
    return number | byte << shift


def _varint(number: int) -> bytes:
    content = bytearray()
    while number > 127:
        content.append(number & 127 | 128)
        number >>= 7
    return bytes([*content, number])
