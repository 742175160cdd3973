"""Checks of the arguments that several commands take."""

from __future__ import annotations

from ciphermargin.circuit.cipher import IteratedCipher
from ciphermargin.errors import InputError
from ciphermargin.loading import Cipher


def silent(label: str, done: int, total: int) -> None:
    pass


def checked_rounds(cipher: Cipher, rounds: int | None) -> int | None:
    if isinstance(cipher, IteratedCipher):
        return cipher._circuit(rounds).rounds
    if rounds is not None:
        raise InputError(f"{cipher.name} is a filter permutator, so it has no rounds")
    return None


def time_limit_of(seconds: float | None) -> float | None:
    if seconds is not None and not seconds > 0:
        raise InputError(f"the time limit must be a positive number of seconds, not {seconds}")
    return seconds
