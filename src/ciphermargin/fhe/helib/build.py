"""Builds the project's driver against the user's HElib, in the cache, on first use."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

from ciphermargin.errors import MissingToolError
from ciphermargin.files import cache_directory
from ciphermargin.solvers import process

HELIB_FIX = (
    "install HElib 2.2 or later as https://github.com/homenc/HElib describes, with CMake and a "
    "C++17 compiler, and set CMAKE_PREFIX_PATH to where it is installed"
)
_SEARCH_VARIABLES = (
    "CMAKE_PREFIX_PATH",
    "helib_DIR",
    "helib_ROOT",
    "HELIB_DIR",
    "HELIB_ROOT",
    "CXX",
)
_SECONDS = 900


def _sources() -> Path:
    """A wheel holds the driver inside the package, a checkout at its top."""
    packaged = Path(__file__).parent / "driver"
    return packaged if packaged.is_dir() else Path(__file__).parents[4] / "verification" / "helib"


def _cmake(folder: Path, *arguments: str) -> None:
    run = process.run(["cmake", *arguments], folder, _SECONDS)
    if run.failure:
        (folder / "CMakeCache.txt").unlink(missing_ok=True)
        if "HElib 2.2 or later was not found" in run.output:
            raise MissingToolError(f"HElib was not found; {HELIB_FIX}")
        log = folder / "build.log"
        log.write_text(run.output)
        raise MissingToolError(f"the HElib driver did not build, see {log}; {HELIB_FIX}")


def built_driver() -> Path:
    if not shutil.which("cmake"):
        raise MissingToolError(f"CMake was not found, so neither was HElib; {HELIB_FIX}")
    sources = _sources()
    settings = [str(sources), *map(os.environ.get, _SEARCH_VARIABLES)]
    contents = [path.read_bytes() for path in sorted(sources.iterdir()) if path.is_file()]
    digest = hashlib.sha256(repr((settings, contents)).encode()).hexdigest()[:16]
    folder = cache_directory().absolute() / f"helib-{digest}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise MissingToolError(
            f"the HElib driver cannot be built in {folder} ({error.strerror}); "
            "set CIPHERMARGIN_CACHE to a writable folder"
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Both steps are quick when nothing has changed, and notice an HElib that has.
        _cmake(folder, "-S", str(sources), "-B", ".")
        _cmake(folder, "--build", ".")
    return folder / "helib-driver"


def helib_version() -> str:
    driver = built_driver()
    run = process.run([str(driver), "--version"], driver.parent, _SECONDS)
    if run.failure:
        raise MissingToolError(run.failure)
    return run.output.strip()
