"""Where the cache lives, and how files are written: whole or not at all."""

from __future__ import annotations

import contextlib
import os
import uuid
from pathlib import Path

import platformdirs

from ciphermargin.errors import InputError


def cache_directory() -> Path:
    return Path(os.environ.get("CIPHERMARGIN_CACHE") or platformdirs.user_cache_dir("ciphermargin"))


def write_atomically(path: Path, content: str | bytes) -> None:
    temporary = path.parent / f".{path.name}.{uuid.uuid4().hex}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        os.replace(temporary, path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
