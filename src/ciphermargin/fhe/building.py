"""Where a driver's sources are, and where it is built."""

from __future__ import annotations

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ciphermargin.errors import MissingToolError
from ciphermargin.files import cache_directory


def driver_sources(backend: str) -> Path:
    """A wheel holds the driver inside the package, a checkout at its top."""
    packaged = Path(__file__).parent / backend / "driver"
    return packaged if packaged.is_dir() else Path(__file__).parents[3] / "verification" / backend


@contextmanager
def build_folder(backend: str, sources: Path, *settings: object) -> Iterator[Path]:
    """A folder in the cache for just these sources and settings, locked against other runs."""
    files = sorted([*sources.glob("*.*"), *sources.glob("src/*.*")])
    contents = [path.read_bytes() for path in files]
    digest = hashlib.sha256(repr((settings, contents)).encode()).hexdigest()[:16]
    folder = cache_directory().absolute() / f"{backend}-{digest}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise MissingToolError(
            f"the {backend} driver cannot be built in {folder} ({error.strerror}); "
            "set CIPHERMARGIN_CACHE to a writable folder"
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder
