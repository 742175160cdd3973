"""Runs a program under time and memory limits, and leaves nothing of it behind."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

DEFAULT_MEMORY = 8 * 2**30
_SET_PARENT_DEATH_SIGNAL = 1
_MAX_SECONDS = 10**6
_WATCH_SECONDS = 0.5
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


@dataclass(frozen=True)
class Run:
    """`output` holds both streams, up to any kill. `failure` says what went wrong."""

    output: str
    seconds: float
    failure: str | None = None


def confine(memory: int) -> None:
    """Limits the calling child process, and ties its life to its parent's."""
    with contextlib.suppress(ValueError, OSError):  # a lower limit may be in force already
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    end_with_parent()


def end_with_parent() -> None:
    if _LIBC:
        _LIBC.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def end_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _wait(
    process: subprocess.Popen[bytes], seconds: float, watch: Callable[[], None] | None
) -> int:
    end = time.monotonic() + min(seconds, _MAX_SECONDS)
    while watch and end - time.monotonic() > _WATCH_SECONDS:
        watch()
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(_WATCH_SECONDS)
    return process.wait(max(0.0, end - time.monotonic()))


def run(
    command: Sequence[str],
    folder: Path,
    seconds: float,
    memory: int = DEFAULT_MEMORY,
    watch: Callable[[], None] | None = None,
) -> Run:
    """`watch` is called now and then while the program runs."""
    name, start = Path(command[0]).name, time.monotonic()
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=partial(confine, memory),
            )
        except OSError as error:
            return Run("", 0.0, f"{name} could not start: {error.strerror}")
        try:
            status = _wait(process, seconds, watch)
            failure = f"{name} crashed or ran out of memory (status {status})" if status else None
        except subprocess.TimeoutExpired:
            failure = f"{name} was stopped at its limit of {seconds:.3g} s"
        finally:
            end_group(process.pid)
            process.wait()
        log.seek(0)
        output = log.read().decode(errors="replace")
        if failure and process.returncode > 0 and output.strip():
            failure += f": {output.strip().splitlines()[-1][:200]}"
        return Run(output, time.monotonic() - start, failure)
