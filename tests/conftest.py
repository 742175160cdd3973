import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
VECTORS = Path(os.environ.get("CIPHERMARGIN_VECTORS", ROOT.parent / "shared" / "vectors"))


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    """New for each run, and shared by its workers."""
    base = tmp_path_factory.getbasetemp()
    run = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["CIPHERMARGIN_CACHE"] = str(run / "cache")


@pytest.fixture
def vectors():
    """Reads a file of the designers' known-answer vectors, which the project does not hold."""

    def read(name):
        path = VECTORS / f"{name}.json"
        if not path.exists():
            pytest.skip("the designers' vectors are absent; point CIPHERMARGIN_VECTORS at them")
        return json.loads(path.read_text())

    return read


@pytest.fixture
def edited(tmp_path):
    """Copies an example description with some text replaced."""

    def edit(name, *replacements):
        text = (EXAMPLES / f"{name}.toml").read_text()
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new, 1)
        path = tmp_path / f"{name}-{len(list(tmp_path.iterdir()))}.toml"
        path.write_text(text, encoding="utf-8")
        return path

    return edit


@pytest.fixture
def command():
    """Runs the command line in a new process."""

    def run(*arguments, before=None, **environment):
        return subprocess.run(
            [sys.executable, "-m", "ciphermargin", *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=ROOT,
            env={**os.environ, **environment},
            timeout=300,
            preexec_fn=before,
            check=False,
        )

    return run
