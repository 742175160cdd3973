"""Security margins for ciphers that are built to run under homomorphic encryption.

The public API is the names in `__all__`, the function `list`, `ciphermargin.algebra` and
`ciphermargin.filters`. Every other module is private.

Names load on first use, so that the command line starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ciphermargin.api.analysis import analyze, doctor, encrypt, export, margin, select_filter
    from ciphermargin.api.analysis import list_ciphers as list  # noqa: A004, F401
    from ciphermargin.api.fhe import lwe, params, verify
    from ciphermargin.circuit.additive import AdditiveMap
    from ciphermargin.circuit.cipher import IteratedCipher
    from ciphermargin.circuit.fields import GF
    from ciphermargin.circuit.matrix import Matrix
    from ciphermargin.circuit.permutator import FilterBlock, FilterPermutator
    from ciphermargin.circuit.sbox import Sbox
    from ciphermargin.circuit.threat import KnownAttack, ThreatModel
    from ciphermargin.circuit.trace import State, Trace, Words
    from ciphermargin.circuit.words import Word
    from ciphermargin.circuit.xof import Xof
    from ciphermargin.costs.lwe.problem import LweEstimate
    from ciphermargin.errors import InputError, MissingToolError
    from ciphermargin.fhe.search import Selection
    from ciphermargin.fhe.verification import Verification
    from ciphermargin.finding import Finding
    from ciphermargin.loading import load
    from ciphermargin.margins.result import Margin

__version__ = "0.1.0"
__all__ = [
    "GF",
    "AdditiveMap",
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
    "doctor",
    "encrypt",
    "export",
    "load",
    "lwe",
    "margin",
    "params",
    "select_filter",
    "verify",
]

_NAMES_BY_MODULE = {
    "api.fhe": ("lwe", "params", "verify"),
    "costs.lwe.problem": ("LweEstimate",),
    "fhe.search": ("Selection",),
    "fhe.verification": ("Verification",),
    "api.analysis": ("analyze", "doctor", "encrypt", "export", "list", "margin", "select_filter"),
    "circuit.additive": ("AdditiveMap",),
    "circuit.cipher": ("IteratedCipher",),
    "circuit.fields": ("GF",),
    "circuit.matrix": ("Matrix",),
    "circuit.permutator": ("FilterBlock", "FilterPermutator"),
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
