"""Blocks as Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ciphermargin.reporting.blocks import Block, Heading, Picture, Text
from ciphermargin.reporting.cells import markdown, markdown_table, plain


def _code(lines: Iterable[str]) -> str:
    """Indented, since a user's text could close a fence."""
    return "\n".join(f"    {plain(line)}" for line in lines)


def _parts(block: Block) -> list[str]:
    if isinstance(block, Heading):
        return [f"{'#' * block.level} {markdown(block.text)}"]
    if isinstance(block, Text):
        return [_code(block.lines)] if block.code else list(map(markdown, block.lines))
    command = [_code([block.command])] if block.command else []
    if isinstance(block, Picture):
        return [f"![{markdown(block.caption)}](figures/{block.name}.svg)", *command]
    caption = [f"**{markdown(block.caption)}**"] if block.caption else []
    return [*caption, markdown_table(block.header, block.rows), *command]


def document(blocks: Sequence[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _parts(block)) + "\n"
