"""Prints a result as JSON or as text."""

from __future__ import annotations

from typing import Any


def show(result: Any, json: bool) -> None:
    from ciphermargin.reporting.text import as_json, print_blocks
    from ciphermargin.reporting.views import view

    if json:
        print(as_json(result.to_dict()))
    else:
        print_blocks(view(result))
