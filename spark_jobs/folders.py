"""Files that may yet fail to be written, their folders, and the folders of caches."""

import os
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def parents_of(path: Path) -> Iterator[None]:
    """Make the missing folders above `path`, and remove those that are empty at the end."""
    missing = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()


def private_temporary_folder() -> Path | None:
    """A lasting cache for a user without a writable home. None unless only this user can write it.

    Its name is known to every user of the machine, and what it holds is run as code.
    """
    with suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"spark-ngrams-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid == os.getuid() and stat.S_ISDIR(found.st_mode) and not found.st_mode & 0o22:
            return folder
    return None


def can_write_in(folder: Path) -> bool:
    """Makes the folder if it is missing."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def save_whole(content: bytes, file: Path) -> None:
    """The file appears whole or not at all."""
    draft = file.with_name(f".{uuid.uuid4().hex}{file.suffix}")
    with parents_of(file):
        try:
            draft.write_bytes(content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
