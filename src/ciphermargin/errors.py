"""The errors that the command line turns into one message and an exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's cipher, file or option is wrong. Exit status 2."""


class MissingToolError(RuntimeError):
    """A needed tool is not installed. Exit status 3."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the nearest valid name, or all of them."""
    names = list(choices)
    close = get_close_matches(word.lower(), names, n=1)
    if close:
        return f"did you mean '{close[0]}'?"
    return "choose from " + ", ".join(names) if names else "none is defined"


def choice(what: str, word: str, choices: Iterable[str]) -> str:
    """The choice that a user's word names, in any letter case."""
    names, name = list(choices), word.strip().lower()
    if name not in names:
        raise InputError(f"unknown {what} '{word}'; {suggestion(name, names)}")
    return name
