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
    """A row without one of the keys has an empty cell there."""
    listed = list(rows)
    keys = list(dict.fromkeys(key for row in listed for key in row))
    return Table([key.replace("_", " ") for key in keys], [[*map(r.get, keys)] for r in listed])
