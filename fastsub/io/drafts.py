"""Folders for files that are not yet whole.

A writer holds a lock in its folder, which the system frees however the writer ends. So a folder
whose lock is free was left by one that was killed.
"""

import fcntl
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_SUFFIX = ".partial"
_MAX_NAME_BYTES = 200  # of the 255 that a folder's name may have


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """A new folder beside `target`, which lasts as long as the block."""
    remove_dead_drafts(target)
    with ExitStack() as stack:
        while True:
            folder = Path(tempfile.mkdtemp(_SUFFIX, hidden_prefix(target), target.parent))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            try:
                stack.enter_context(_locked(folder))
            except (BlockingIOError, FileNotFoundError):
                continue  # another writer saw it before it was locked, and took it for dead
            except OSError:
                pass  # a file system without locks, where nobody can take it for dead
            break
        yield folder


def remove_dead_drafts(target: Path) -> None:
    is_draft = re.compile(f"{re.escape(hidden_prefix(target))}[a-z0-9_]{{8}}{re.escape(_SUFFIX)}")
    with suppress(PermissionError):  # a folder may take files and yet not list them
        for name in filter(is_draft.fullmatch, os.listdir(target.parent)):
            if not (folder := target.parent / name).is_symlink():
                with suppress(OSError):  # it is in use, or another user's
                    with _locked(folder):
                        shutil.rmtree(folder, ignore_errors=True)
                    folder.rmdir()  # NFS keeps the lock's file until it is closed


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    # NFS locks only a file that is open for writing. No draft has its folder's name.
    path = folder / folder.name
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if not os.path.samestat(os.fstat(lock.fileno()), path.stat()):
            raise FileNotFoundError(path)
        yield


def hidden_prefix(target: Path) -> str:
    name = os.fsencode(target.name)
    if len(name) <= _MAX_NAME_BYTES:
        return f".{target.name}."
    return f".{target.name[: _MAX_NAME_BYTES // 4]}~{zlib.crc32(name):08x}."
