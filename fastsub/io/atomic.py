"""Replacing a file so that a failure at any moment leaves the old one whole."""

import errno
import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]

_SUFFIX = ".partial"


def check_writable(path: StrPath) -> None:
    """Fails now, rather than after the work whose result goes to `path`."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "the output is a folder", os.fspath(path))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "the output must be an ordinary file", os.fspath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "the output's folder is missing", os.fspath(path))
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, "the output's folder is read-only", os.fspath(path))


def check_room(path: StrPath, n_bytes: int) -> None:
    free = shutil.disk_usage(Path(path).resolve().parent).free
    if free < n_bytes:
        problem = f"{n_bytes / 1e9:,.2f} GB is needed, and the disk has {free / 1e9:,.2f} GB free"
        raise OSError(errno.ENOSPC, problem, os.fspath(path))


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yields a temporary path of the same name, which becomes `path` if the block succeeds."""
    check_writable(path)
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(_SUFFIX, _prefix(target), target.parent) as folder:
        draft = Path(folder, Path(path).name)
        draft.touch()
        # A writer may put a private file in its place; a new file's mode comes from the umask.
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.chmod(mode)
        draft.replace(target)


def remove_drafts(path: StrPath) -> None:
    """Removes what a killed process left beside `path`, for a caller who is its only writer."""
    target = Path(path).resolve()
    for folder in target.parent.glob(f"{glob.escape(_prefix(target))}????????{_SUFFIX}"):
        shutil.rmtree(folder)


def _prefix(target: Path) -> str:
    return f".{target.name[:200]}."
