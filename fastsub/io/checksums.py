"""The checksums in a saved file's description: a CRC-32 of each array, and one of the description.

Each is eight hexadecimal digits, so that one can be replaced without moving anything.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

try:  # the same function, five times as fast; xopen brings it on the CPUs that it is built for
    from isal.isal_zlib import crc32
except ImportError:
    from zlib import crc32

_OF_ARRAYS, _OF_DESCRIPTION = CHECKSUM_KEYS = "array_crc32", "crc32"


def checksum(pieces: Iterable[Any]) -> str:
    """Of these contiguous buffers, end to end."""
    value = 0
    for piece in pieces:
        value = crc32(piece, value)
    return f"{value:08x}"


def seal(description: Mapping[str, Any], of_arrays: Mapping[str, str]) -> str:
    """The description as JSON, with checksums of the arrays and of itself."""
    sealed = json.loads(json.dumps({**description, _OF_ARRAYS: of_arrays}))  # as it will be read
    return json.dumps({**sealed, _OF_DESCRIPTION: _checksum_of(sealed)}, sort_keys=True)


def unseal(description: dict[str, Any], names: Collection[str]) -> dict[str, str]:
    """Checks the description, and returns the checksums of these arrays. Older files have none."""
    if not any(key in description for key in CHECKSUM_KEYS):
        return {}
    of_arrays = dict(description[_OF_ARRAYS])
    if description[_OF_DESCRIPTION] != _checksum_of(description) or set(of_arrays) != set(names):
        raise ValueError("it is damaged: its header does not match its checksum")
    return of_arrays


def _checksum_of(description: dict[str, Any]) -> str:
    others = {key: description[key] for key in description if key != _OF_DESCRIPTION}
    return checksum([json.dumps(others, sort_keys=True).encode()])
