"""Blocks for the terminal, and the JSON form of each command."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from ciphermargin.reporting.blocks import Block, Table, Text, table_of
from ciphermargin.reporting.cells import json_text, plain

FORMAT = 1
_PIPED_WIDTH, _LEAST_LAST_COLUMN, _MOST_OTHER_COLUMN = 120, 36, 44


def as_json(content: Mapping[str, Any], indent: int | None = None) -> str:
    return json_text({"format": FORMAT, **content}, indent)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Only the last column wraps. Where that would leave it no room, the table grows wider."""
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    cells = [[plain(cell) for cell in row] for row in rows]
    *widths, last = (max(map(len, column)) for column in zip(header, *cells, strict=True))
    widths = [min(width, _MOST_OTHER_COLUMN) for width in widths]
    for name, width in zip(header, [*widths, None], strict=True):
        table.add_column(RichText(name), overflow="fold", width=width)
    for row in cells:
        table.add_row(*map(RichText, row))
    room = Console().width if sys.stdout.isatty() else _PIPED_WIDTH
    console = Console(
        width=max(room, sum(widths) + 2 * len(widths) + min(last, _LEAST_LAST_COLUMN))
    )
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def print_rows(rows: Sequence[Mapping[str, object]]) -> None:
    print_blocks([table_of(rows)])


def print_blocks(blocks: Iterable[Block]) -> None:
    shown = (b for b in blocks if isinstance(b, Table) or (isinstance(b, Text) and b.lines))
    for place, block in enumerate(shown):
        print(end="\n" * bool(place))
        if isinstance(block, Text):
            print(*map(plain, block.lines), sep="\n")
        else:
            print(end=f"{plain(block.caption)}\n" if block.caption else "")
            print_table(block.header, block.rows)
