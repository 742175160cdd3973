"""Sets a published attack beside our own result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

_TOLERANCE = {"rounds": 1, "bits": 5}


class Published(NamedTuple):
    """`unit` is "rounds" if more is stronger, "bits" if less is, and None if it must be equal."""

    cipher: str
    result: str
    source: str
    value: Any
    unit: Literal["rounds", "bits"] | None
    find: Callable[[], Any]

    def outcome(self, found: Any) -> str:
        if found is None or self.unit is None:
            return "rediscovered" if found == self.value else "missed"
        gap = round(self.value - found if self.unit == "rounds" else found - self.value, 1)
        size = f"{abs(gap):g} {self.unit.removesuffix('s') if abs(gap) == 1 else self.unit}"
        if gap > _TOLERANCE[self.unit]:
            return f"weaker by {size}"
        return "rediscovered" + f", {size} {'weaker' if gap > 0 else 'stronger'}" * bool(gap)

    def row(self) -> dict[str, Any]:
        found = self.find()
        shown = round(found, 1) if isinstance(found, float) else found
        return {
            "cipher": self.cipher,
            "result": self.result,
            "source": self.source,
            "published": self.value,
            "found": shown,
            "outcome": self.outcome(found),
        }
