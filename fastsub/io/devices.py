"""Outputs that are written where they are, and never replaced: devices, pipes and descriptors."""

import errno
import fcntl
import os
import re
import sys
from typing import BinaryIO

_MAX_LINKS = 40  # Linux's limit
_DESCRIPTOR = r"(?:/dev|(/proc/\d+)(?:/task/\d+)?)/fd/(\d{1,9})"


def is_device(path: str | os.PathLike[str]) -> bool:
    """A name such as /dev/stdout counts, even where it leads to an ordinary file."""
    is_special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return is_special or _find_descriptor(path) is not None


def check_device(path: str | os.PathLike[str]) -> None:
    if not os.path.exists(path):
        raise OSError(errno.EBADF, "the output is not open", os.fspath(path))
    if (descriptor := _descriptor_of_this_process(path)) is None:
        is_writable = os.access(path, os.W_OK)
    else:
        is_writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
    if not is_writable:
        raise PermissionError(errno.EACCES, "the output is read-only", os.fspath(path))


def open_device(path: str | os.PathLike[str]) -> BinaryIO:
    """Writes after what is there. Opening a descriptor again by name would lose its position."""
    check_device(path)
    if (descriptor := _descriptor_of_this_process(path)) is None:
        return open(path, "ab" if os.path.isfile(path) else "wb")
    if printed := {1: sys.stdout, 2: sys.stderr}.get(descriptor):
        printed.flush()
    return open(descriptor, "wb", closefd=False)


def _descriptor_of_this_process(path: str | os.PathLike[str]) -> int | None:
    found = _find_descriptor(path)
    return int(found[2]) if found and found[1] in (None, os.path.realpath("/proc/self")) else None


def _find_descriptor(path: str | os.PathLike[str]) -> re.Match[str] | None:
    """Follows links one at a time, since the last would lead on to the descriptor's file."""
    for _ in range(_MAX_LINKS):
        folder = os.path.realpath(os.path.dirname(path))
        path = os.path.join(folder, os.path.basename(path))
        if (found := re.fullmatch(_DESCRIPTOR, path)) or not os.path.islink(path):
            return found
        path = os.path.join(folder, os.readlink(path))
    return None
