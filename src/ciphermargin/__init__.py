"""Security margins for ciphers that are built to run under homomorphic encryption.

The public API is the names in `__all__`, the function `list`, `ciphermargin.algebra` and
`ciphermargin.filters`. Every other module is private.

Names load on first use, so that the command line starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ciphermargin.api.analysis import analyze, encrypt, margin
    from ciphermargin.api.fhe import lwe, params, verify
    from ciphermargin.api.review import audit, check, report, rounds
    from ciphermargin.api.utilities import doctor, export, select_filter
    from ciphermargin.ciphers.index import list_ciphers as list  # noqa: A004, F401
    from ciphermargin.circuit.additive import AdditiveMap
    from ciphermargin.circuit.cipher import IteratedCipher
    from ciphermargin.circuit.fields import GF
    from ciphermargin.circuit.matrix import Matrix
    from ciphermargin.circuit.permutator import FilterBlock, FilterPermutator
    from ciphermargin.circuit.registers import FeedbackRegister
    from ciphermargin.circuit.sbox import Sbox
    from ciphermargin.circuit.threat import KnownAttack, ThreatModel
    from ciphermargin.circuit.trace import State, Trace, Words
    from ciphermargin.circuit.words import Word
    from ciphermargin.circuit.xof import Xof
    from ciphermargin.claims.auditing import Audit
    from ciphermargin.costs.lwe.problem import LweEstimate
    from ciphermargin.errors import InputError, MissingToolError
    from ciphermargin.fhe.search import Selection
    from ciphermargin.fhe.verification import Verification
    from ciphermargin.finding import Finding
    from ciphermargin.loading import load
    from ciphermargin.margins.result import Margin
    from ciphermargin.margins.rounds import Recommendation
    from ciphermargin.results.checking import Check

__version__ = "0.1.0"
__all__ = [
    "GF",
    "AdditiveMap",
    "Audit",
    "Check",
    "FeedbackRegister",
    "FilterBlock",
    "FilterPermutator",
    "Finding",
    "InputError",
    "IteratedCipher",
    "KnownAttack",
    "LweEstimate",
    "Margin",
    "Matrix",
    "MissingToolError",
    "Recommendation",
    "Sbox",
    "Selection",
    "State",
    "ThreatModel",
    "Trace",
    "Verification",
    "Word",
    "Words",
    "Xof",
    "analyze",
    "audit",
    "check",
    "doctor",
    "encrypt",
    "export",
    "load",
    "lwe",
    "margin",
    "params",
    "report",
    "rounds",
    "select_filter",
    "verify",
]

_NAMES_BY_MODULE = {
    "api.review": ("audit", "check", "report", "rounds"),
    "claims.auditing": ("Audit",),
    "margins.rounds": ("Recommendation",),
    "results.checking": ("Check",),
    "api.fhe": ("lwe", "params", "verify"),
    "costs.lwe.problem": ("LweEstimate",),
    "fhe.search": ("Selection",),
    "fhe.verification": ("Verification",),
    "api.analysis": ("analyze", "encrypt", "margin"),
    "api.utilities": ("doctor", "export", "select_filter"),
    "ciphers.index": ("list",),
    "circuit.additive": ("AdditiveMap",),
    "circuit.cipher": ("IteratedCipher",),
    "circuit.fields": ("GF",),
    "circuit.matrix": ("Matrix",),
    "circuit.permutator": ("FilterBlock", "FilterPermutator"),
    "circuit.registers": ("FeedbackRegister",),
    "circuit.sbox": ("Sbox",),
    "circuit.threat": ("KnownAttack", "ThreatModel"),
    "circuit.trace": ("State", "Trace", "Words"),
    "circuit.words": ("Word",),
    "circuit.xof": ("Xof",),
    "errors": ("InputError", "MissingToolError"),
    "finding": ("Finding",),
    "loading": ("load",),
    "margins.result": ("Margin",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            defined_as = "list_ciphers" if name == "list" else name
            return getattr(import_module(f"{__name__}.{module}"), defined_as)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
