"""Refusing an output that is an input, under whatever name."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from fastsub.io.atomic import StrPath


def check_not_an_input(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """ "-" is the standard stream, which the shell may have tied to a file."""
    written = _identity(output, sys.stdout)
    if written and any(_identity(path, sys.stdin) == written for path in inputs):
        name = "standard output" if os.fspath(output) == "-" else output
        raise ValueError(f"{name}: is an input, and writing would destroy it")


def _identity(path: StrPath, standard: TextIO) -> tuple[int, int] | None:
    """Of an ordinary file only: a terminal is rightly both input and output."""
    with suppress(OSError, ValueError):  # it is not there yet, or the stream has no file
        status = os.fstat(standard.fileno()) if os.fspath(path) == "-" else os.stat(path)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
