"""Replacing a file so that a failure at any moment leaves the old one whole.

Loading a model imports this, so what only writing needs is imported where it is used.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from fastsub.io.devices import check_device, is_device, open_device

StrPath = str | os.PathLike[str]

_SECONDS_BETWEEN_SYNCS = 0.1
_ANY_WRITER = 0o222
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_writable(path: StrPath) -> None:
    """Fails now, rather than after the work whose result goes to `path`."""
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, "the output is a folder", os.fspath(path))
    if is_device(path):
        return check_device(path)
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "the output's folder is missing", os.fspath(path))
    # A rename ignores the file's mode, and `access` ignores it for root.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & _ANY_WRITER):
        raise PermissionError(errno.EACCES, "the output is read-only", os.fspath(path))
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, "the output's folder is read-only", os.fspath(path))


def check_room(path: StrPath, n_bytes: int) -> None:
    import shutil

    free = shutil.disk_usage(Path(path).resolve().parent).free
    if free < n_bytes:
        problem = f"{n_bytes / 1e9:,.2f} GB is needed, and the disk has {free / 1e9:,.2f} GB free"
        raise OSError(errno.ENOSPC, problem, os.fspath(path))


def replacing(path: StrPath) -> AbstractContextManager[Path]:
    """Yields a temporary path of the same name, which becomes `path` if the block succeeds.

    A device cannot be replaced, so it is sent the temporary file's bytes.
    """
    check_writable(path)
    return _copying_to(path) if is_device(path) else _renaming_to(path)


@contextmanager
def _renaming_to(path: StrPath) -> Iterator[Path]:
    from fastsub.io.drafts import draft_folder

    target = Path(path).resolve()
    with naming_a_full_disk(path), draft_folder(target) as folder:
        draft = folder / Path(path).name
        draft.touch()
        # A writer may put a private file in its place; a new file's mode comes from the umask.
        mode = draft.stat().st_mode
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        if target.exists():
            copy_access(target, draft)
        else:
            draft.chmod(mode)
        draft.replace(target)


@contextmanager
def naming_a_full_disk(path: StrPath) -> Iterator[None]:
    """A failed write names no file, or a draft that the user never named."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM and (
            error.filename is None or ".partial" in str(error.filename)
        ):
            error.filename = os.fspath(path)
        raise


@contextmanager
def syncing(descriptor: int) -> Iterator[None]:
    """Sends a file to the disk while it is being written, so that its last sync is short."""
    from concurrent.futures import ThreadPoolExecutor
    from threading import Event

    def sync() -> None:
        while not is_over.wait(_SECONDS_BETWEEN_SYNCS):
            os.fsync(descriptor)

    with ThreadPoolExecutor(1) as pool:
        is_over = Event()
        synced = pool.submit(sync)
        try:
            yield
        finally:
            is_over.set()
    synced.result()  # the system reports a failed write only once


def copy_access(old: Path, new: Path) -> None:
    """Its owner and group, as far as this user may give them, and its mode and access lists."""
    import shutil

    before, written = old.stat(), new.stat()
    for owner, group in (-1, before.st_gid), (before.st_uid, -1):
        with suppress(OSError):
            os.chown(new, owner, group)
    shutil.copystat(old, new)
    os.utime(new, ns=(written.st_atime_ns, written.st_mtime_ns))


@contextmanager
def _copying_to(path: StrPath) -> Iterator[Path]:
    import shutil
    import tempfile

    from fastsub.io.drafts import draft_folder

    with draft_folder(Path(tempfile.gettempdir(), "fastsub")) as folder:
        draft = folder / Path(path).name
        with writing_temporary_files(None):
            yield draft
        with draft.open("rb") as written, open_device(path) as device:
            shutil.copyfileobj(written, device)


@contextmanager
def writing_temporary_files(folder: str | None) -> Iterator[None]:
    """Makes errors name the folder, since the user never named the files. `None` is TMPDIR."""
    import tempfile

    try:
        yield
    except OSError as error:
        problem = f"a temporary file could not be written here: {error.strerror or error}"
        advice = "" if folder else "; set TMPDIR to a folder with more room"
        raise OSError(error.errno, problem + advice, folder or tempfile.gettempdir()) from error
