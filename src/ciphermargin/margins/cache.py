"""Stores findings under the circuit, the options and the code that made them."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from pathlib import Path

from ciphermargin.circuit.cipher import IteratedCipher
from ciphermargin.circuit.registers import FeedbackRegister
from ciphermargin.files import cache_directory, write_atomically
from ciphermargin.finding import Finding
from ciphermargin.question import Question


@cache
def _code_digest() -> str:
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _key(question: Question, work: object) -> str:
    cipher = question.cipher
    design: object
    if isinstance(cipher, FeedbackRegister):
        design = (cipher._load, cipher._clock, cipher._iv_bits, cipher._block_bits)
    elif isinstance(cipher, IteratedCipher):
        # Branch numbers are searched on two rounds at least, with a budget set by the full count.
        counts = sorted({*range(1, max(question.rounds or 0, 2) + 1), cipher.rounds})
        circuits = [
            cipher._circuit(rounds).fingerprint
            for rounds in counts
            if rounds <= max(cipher.rounds, question.rounds or 0)
        ]
        design = (circuits, question.rounds, cipher.kind, cipher.key_bits, cipher.defect)
    else:
        design = cipher._fingerprint
    options = [getattr(question, f.name) for f in fields(question) if f.name != "cipher"]
    models = getattr(cipher, "designers_models", None) if question.model else None
    return hashlib.sha256(
        repr((_code_digest(), design, options, models, work)).encode()
    ).hexdigest()


def _checksum(findings: object) -> str:
    return hashlib.sha256(json.dumps(findings).encode()).hexdigest()


def cached(question: Question, work: object, compute: Callable[[], list[Finding]]) -> list[Finding]:
    """`work` names what is computed. A damaged entry is computed again, and so is an `unknown`."""
    path = cache_directory() / f"{_key(question, work)}.json"
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        entry = json.loads(path.read_bytes())
        if entry["checksum"] == _checksum(entry["findings"]):
            return [Finding(**data) for data in entry["findings"]]
    findings = compute()
    if all(finding.evidence != "unknown" for finding in findings):
        data = [finding.to_dict() for finding in findings]
        with contextlib.suppress(OSError, ValueError):  # the result stands without a cache
            write_atomically(path, json.dumps({"checksum": _checksum(data), "findings": data}))
    return findings
