"""Blocks as one HTML page that needs no other file, or as a fragment for a notebook."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ciphermargin.reporting.blocks import Block, Heading, Table, Text
from ciphermargin.reporting.cells import POWER, plain
from ciphermargin.reporting.views import view

_PROSE_LENGTH = 28
_TONES = {
    **dict.fromkeys(("no-attack-found", "holds"), "good"),
    **dict.fromkeys(("below-claim", "invalid", "refuted", "differs-unsafe"), "bad"),
    **dict.fromkeys(("incomplete", "unknown", "differs-safe"), "doubt"),
}


def _cell(value: object) -> str:
    match = POWER.fullmatch(plain(value))
    return Markup("2<sup>{}</sup>").format(match[1]) if match else plain(value)


def _classes(value: object) -> str:
    name = "prose" if len(plain(value)) > _PROSE_LENGTH else _TONES.get(plain(value))
    return Markup(' class="{}"').format(name) if name else ""


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ciphermargin.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"plain": plain, "cell": _cell, "classes": _classes}
    environment.tests |= {
        "heading": lambda block: isinstance(block, Heading),
        "text": lambda block: isinstance(block, Text),
        "table": lambda block: isinstance(block, Table),
    }
    return environment


def _data_address(svg: bytes) -> str:
    """As an image, a drawing can neither run a script nor clash with another's identifiers."""
    drawing = re.sub(r"\s+", " ", svg.decode()[svg.decode().index("<svg") :])
    return "data:image/svg+xml," + quote(drawing, safe=" =:/;,()")


def page(blocks: Sequence[Block], drawings: Mapping[str, bytes]) -> str:
    images = {name: _data_address(svg) for name, svg in drawings.items()}
    return _environment().get_template("page.html.j2").render(blocks=blocks, images=images)


def fragment(result: object) -> str:
    return _environment().get_template("blocks.html.j2").render(blocks=view(result), images={})
