"""Builds the project's driver against the user's HElib, in the cache, on first use."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from ciphermargin.errors import MissingToolError
from ciphermargin.fhe.building import build_folder, driver_sources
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
    sources = driver_sources("helib")
    with build_folder("helib", sources, sources, *map(os.environ.get, _SEARCH_VARIABLES)) as folder:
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
