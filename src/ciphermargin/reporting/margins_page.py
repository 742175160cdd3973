"""Writes a set of margins as Markdown, CSV, JSON and one figure for each iterated cipher."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ciphermargin.files import write_atomically
from ciphermargin.margins.result import Margin
from ciphermargin.reporting.cells import file_stems, markdown, markdown_table
from ciphermargin.reporting.digest import HEADER, finding_row, footnotes, frontier, overview_row
from ciphermargin.reporting.figures import cost_figure, save
from ciphermargin.reporting.tables import write_csv
from ciphermargin.reporting.text import as_json

_INTRODUCTION = """\
# Security margins

Written by `make margins`. Margins and security levels are upper bounds: they count the covered
attacks only. docs/margins.md explains the verdicts.
"""


def _section(margin: Margin, figure: str | None) -> str:
    parts = [f"## {markdown(margin.cipher)}", f"**{margin.verdict}**: {markdown(margin.reason)}."]
    parts += [f"![Attack cost against rounds]({figure})"] if figure else []
    parts.append(markdown_table(HEADER, map(finding_row, frontier(margin))))
    return "\n\n".join([*parts, "\n".join(f"- {markdown(note)}" for note in footnotes(margin))])


def write_margins(margins: Sequence[Margin], folder: Path) -> None:
    rows, sections = [overview_row(margin) for margin in margins], []
    for margin, stem in zip(margins, file_stems([m.cipher for m in margins]), strict=True):
        figure = f"figures/{stem}.svg" if margin.rounds else None
        if figure:
            save(cost_figure(margin), folder / figure)
        sections.append(_section(margin, figure))
    header = [key.replace("_", " ") for key in rows[0]]
    overview = markdown_table(header, [list(row.values()) for row in rows])
    write_atomically(
        folder / "margins.md", "\n\n".join([_INTRODUCTION + "\n" + overview, *sections]) + "\n"
    )
    write_csv(rows, folder / "margins.csv")
    content = {"ciphers": [margin.to_dict() for margin in margins]}
    # One finding a line keeps the file small and its differences readable.
    text = (
        as_json(content)
        .replace('{"cipher":', '\n{"cipher":')
        .replace('{"analysis":', '\n {"analysis":')
    )
    write_atomically(folder / "margins.json", text + "\n")
