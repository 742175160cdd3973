"""Blocks as LaTeX: booktabs tables to put in a paper, and a document that shows them all."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ciphermargin.reporting.blocks import Block, Heading, Picture, Table
from ciphermargin.reporting.cells import POWER, plain

_SPECIAL = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*-`'"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    ",": ",{}",
}
# In characters: the longest cell that is not wrapped, and a line of the landscape page.
_MOST_UNWRAPPED, _LINE = 24, 165
_PREAMBLE = r"""% Run pdflatex twice, so that the long tables line up.
\documentclass[a4paper]{article}
\usepackage[T1]{fontenc}
\usepackage[landscape,margin=15mm]{geometry}
\usepackage{lmodern,array,booktabs,longtable,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\begin{document}
"""


def _character(character: str) -> str:
    """pdfLaTeX stops at most characters beyond Latin-1, so they stand as their code points."""
    if character.isascii() or "\u00c0" <= character <= "\u00ff":
        return _SPECIAL.get(character, character)
    return f"{{[}}U+{ord(character):04X}{{]}}"


def escaped(text: object) -> str:
    if match := POWER.fullmatch(plain(text)):
        return f"$2^{{{match[1]}}}$"
    whole = "".join(map(_character, plain(text)))
    # Braces keep a character from joining the next, or from following a line break as an option.
    return re.sub(r"(?<=\w)(?:\{([-'])\}(?=\w)|(,)\{\}(?= ))", r"\1\2", whole)


def _columns(table: Table) -> str:
    columns = list(zip(*table.rows, strict=True))
    widths = [
        max(len(plain(cell)) for cell in (name, *column))
        for name, column in zip(table.header, columns, strict=True)
    ]
    wide = [width**0.5 for width in widths if width > _MOST_UNWRAPPED]
    room = _LINE - sum(3 + width * (width <= _MOST_UNWRAPPED) for width in widths)
    specs = []
    for width, column in zip(widths, columns, strict=True):
        if width > _MOST_UNWRAPPED and sum(widths) + 3 * len(widths) > _LINE:
            share = max(0.08, room * width**0.5 / sum(wide) / _LINE)
            specs.append(rf">{{\raggedright\arraybackslash}}p{{{share:.2f}\linewidth}}")
        else:
            specs.append("r" if all(isinstance(c, int | float | None) for c in column) else "l")
    return "".join(specs)


def tabular(table: Table, environment: str = "tabular") -> str:
    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
    rules = [r"\toprule", header, r"\midrule", *[r"\endhead"] * (environment == "longtable")]
    lines = [rf"\begin{{{environment}}}{{{_columns(table)}}}", *rules, *rows, r"\bottomrule"]
    return "\n".join([*lines, rf"\end{{{environment}}}", ""])


def table_file(table: Table) -> str:
    return f"% Needs \\usepackage{{array,booktabs}}.\n{tabular(table)}"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return rf"\{'sub' * (block.level > 2)}section*{{{escaped(block.text)}}}"
    if isinstance(block, Picture | Table):
        caption = rf"\textbf{{{escaped(block.caption)}}}\par\nopagebreak " if block.caption else ""
        command = rf"\par\texttt{{\small {escaped(block.command)}}}" if block.command else ""
        if isinstance(block, Table):
            return rf"{caption}{{\small {tabular(block, 'longtable')}}}{command}"
        return (
            rf"{caption}\includegraphics[width=0.7\linewidth]{{figures/{block.name}.pdf}}{command}"
        )
    lines = [escaped(line) for line in block.lines]
    return "\n\n".join(rf"\texttt{{{line}}}" if block.code else line for line in lines)


def document(blocks: Sequence[Block]) -> str:
    return _PREAMBLE + "\n\n".join(map(_block, blocks)) + "\n\\end{document}\n"
