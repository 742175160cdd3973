"""Lets Jupyter show a result as tables."""

from importlib import import_module


class Displayed:
    def _repr_html_(self) -> str:
        # The layout lives in a higher layer, and is slow to import.
        return str(import_module("ciphermargin.reporting.html").fragment(self))
