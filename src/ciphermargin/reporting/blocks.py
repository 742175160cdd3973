"""The parts of a document. They hold plain text, which each output format escapes in its way."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    anchor: str | None = None


@dataclass(frozen=True)
class Text:
    """Lines that stand together. `code` keeps them as they are."""

    lines: Sequence[str]
    code: bool = False


@dataclass(frozen=True)
class Table:
    """With a `name` it also gets files of its own. A `folded` one is closed until it is opened."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str | None = None
    command: str | None = None
    name: str | None = None
    folded: bool = False
    links: Sequence[str] = ()


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    command: str
    draw: Callable[[], Figure]
    folded: bool = False


Block = Heading | Text | Table | Picture


def table_of(rows: Iterable[Mapping[str, object]]) -> Table:
    listed = list(rows)
    return Table([key.replace("_", " ") for key in listed[0]], [[*r.values()] for r in listed])
