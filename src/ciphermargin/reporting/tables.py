"""Writes rows of results as CSV and as Markdown."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ciphermargin.files import write_atomically
from ciphermargin.reporting.blocks import Table, table_of
from ciphermargin.reporting.cells import markdown_table, spreadsheet


def csv_text(table: Table) -> str:
    cells = [[spreadsheet(value) for value in row] for row in table.rows]
    frame = pd.DataFrame(
        cells, columns=[name.replace(" ", "_") for name in table.header], dtype=object
    )
    return frame.to_csv(index=False, lineterminator="\n")


def write_csv(rows: Sequence[Mapping[str, Any]], path: Path) -> None:
    write_atomically(path, csv_text(table_of(rows)))


def write_table(rows: Sequence[Mapping[str, Any]], title: str, method: str, path: Path) -> None:
    """A study's page: how it was made, then its table."""
    table = table_of(rows)
    body = markdown_table(table.header, table.rows)
    write_atomically(path, f"# {title}\n\n{method.strip()}\n\n{body}\n")
