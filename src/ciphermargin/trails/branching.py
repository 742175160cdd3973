"""The `branch-number` analysis: the fewest active S-boxes on the two sides of a linear layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from ciphermargin.circuit import linalg
from ciphermargin.circuit.arrays import Array, arrays
from ciphermargin.circuit.iterated import Circuit
from ciphermargin.circuit.layers import SboxLayer
from ciphermargin.circuit.matrix import as_array, from_array
from ciphermargin.circuit.numbers import Numbers
from ciphermargin.circuit.sbox import Sbox
from ciphermargin.circuit.segments import Segment, segments
from ciphermargin.finding import Finding
from ciphermargin.question import Deadline, Question
from ciphermargin.trails.codes import Code, Distance, distance
from ciphermargin.trails.sboxes import spectrum
from ciphermargin.trails.spectra.spectrum import Propagation

Count = Literal["differential", "linear", "differential_nontrivial", "linear_nontrivial"]
COUNTS: tuple[Count, ...] = (
    "differential",
    "linear",
    "differential_nontrivial",
    "linear_nontrivial",
)
# Field operations for each count, shared among a cipher's different linear layers.
_BUDGET = 4 * 10**8


class Unit(NamedTuple):
    """An S-box's words, or one word that passes a partial layer."""

    words: range
    sbox: Sbox | None


@dataclass(frozen=True)
class Component:
    """Units that a linear layer mixes with each other only. `message` is on the whole state."""

    sources: tuple[int, ...]
    targets: tuple[int, ...]
    distance: Distance


def units(layer: SboxLayer | None, words: int) -> list[Unit]:
    boxes = layer.boxes if layer else ()
    covered = {word for box in boxes for word in box.words}
    passing = (Unit(range(word, word + 1), None) for word in range(words) if word not in covered)
    return sorted([*(Unit(b.words, b.sbox) for b in boxes), *passing], key=lambda u: u.words.start)


def propagation_of(count: Count) -> Propagation:
    return "linear" if count.startswith("linear") else "differential"


@cache
def detector(sbox: Sbox, count: Count, side: Literal["inputs", "outputs"]) -> Array:
    """Rows whose products with a difference or mask are all zero if the S-box does not count."""
    free = ()
    if count.endswith("nontrivial"):
        free = getattr(spectrum(sbox, propagation_of(count)), f"free_{side}")
    return linalg.kernel(sbox.field, arrays(sbox.field).of(free).reshape(-1, sbox.width))


def adjacency(matrix: Array, rows: Sequence[Unit], columns: Sequence[Unit]) -> Array:
    by_row = np.logical_or.reduceat(matrix != 0, [unit.words.start for unit in rows], axis=0)
    return np.logical_or.reduceat(by_row, [unit.words.start for unit in columns], axis=1)


def _connected(links: Array) -> list[tuple[list[int], list[int]]]:
    """The connected parts of a bipartite graph that hold a column, as columns and rows."""
    parts, left = [], np.ones(links.shape[1], dtype=bool)
    while left.any():
        columns = np.arange(len(left)) == left.argmax()
        while True:
            rows = links[:, columns].any(axis=1)
            grown = columns | links[rows].any(axis=0)
            if (grown == columns).all():
                break
            columns = grown
        parts.append((np.flatnonzero(columns).tolist(), np.flatnonzero(rows).tolist()))
        left &= ~columns
    return parts


class _Oriented(NamedTuple):
    """Differences go forwards through the matrix, and masks backwards through its transpose."""

    matrix: Array
    sources: list[Unit]
    targets: list[Unit]
    source_side: Literal["inputs", "outputs"]
    target_side: Literal["inputs", "outputs"]


def oriented(segment: Segment, count: Count) -> _Oriented:
    matrix = as_array(segment.matrix)
    before, after = units(segment.before, len(matrix)), units(segment.after, len(matrix))
    if propagation_of(count) == "differential":
        return _Oriented(matrix, before, after, "outputs", "inputs")
    return _Oriented(matrix.T, after, before, "inputs", "outputs")


def backwards(segment: Segment, count: Count) -> Array:
    """The inverse of the oriented matrix, for an invertible segment."""
    inverse = segment.matrix.inverse()
    assert inverse is not None
    return as_array(inverse) if propagation_of(count) == "differential" else as_array(inverse).T


_known_distances: dict[object, Distance] = {}


def _distance(code: Code, budget: int, deadline: Deadline) -> Distance:
    key = (
        code.field,
        from_array(code.field, code.generator)._text,
        code.widths,
        code.split,
        budget,
    )
    found = _known_distances.get(key) or distance(code, budget, deadline)
    if found.method != "time limit":
        _known_distances[key] = found
    return found


def components(segment: Segment, count: Count, budget: int, deadline: Deadline) -> list[Component]:
    field, view = segment.matrix.field, oriented(segment, count)
    ops, size = arrays(field), len(view.matrix)
    parts, result = _connected(adjacency(view.matrix, view.targets, view.sources)), []
    for sources, targets in parts:
        words = [word for index in sources for word in view.sources[index].words]
        sides = [
            (linalg.identity(field, size), view.sources, sources, view.source_side),
            (view.matrix, view.targets, targets, view.target_side),
        ]
        near, far = (
            [
                ops.matmul(rows, image[list(unit.words)][:, words]).T
                for unit in (all_units[index] for index in chosen)
                if unit.sbox and len(rows := detector(unit.sbox, count, side))
            ]
            for image, all_units, chosen, side in sides
        )
        generator = np.hstack([ops.zeros((len(words), 0)), *near, *far])
        code = Code(field, generator, tuple(block.shape[1] for block in near + far), len(near))
        found = _distance(code, budget // len(parts), deadline)
        message = ops.zeros(size)
        message[words] = found.message
        whole = Distance(found.lower, found.upper, tuple(message.tolist()), found.method)
        result.append(Component(tuple(sources), tuple(targets), whole))
    return result


def inner_segments(circuit: Circuit) -> tuple[Segment, ...]:
    return segments(circuit)[1:-1]


@lru_cache(maxsize=16)
def _different_layers(circuit: Circuit) -> int:
    return max(1, len(set(inner_segments(circuit))))


def search_budget(question: Question) -> int:
    """The same for every round count, so that each layer is searched once."""
    return (
        _BUDGET
        * (4 if question.thorough else 1)
        // _different_layers(question.iterated._circuit()) ** 2
    )


def active_sboxes(
    segment: Segment, count: Count, entering: list[int], leaving: list[int]
) -> int | None:
    """A count on plain integers; None unless the layer joins these two non-zero words."""
    field, view = segment.matrix.field, oriented(segment, count)
    forwards, numbers = propagation_of(count) == "differential", Numbers(field)
    source, target = (entering, leaving) if forwards else (leaving, entering)
    if not any(source) or numbers.mix(source, from_array(field, view.matrix)) != target:
        return None
    return sum(
        any(numbers.mix([vector[word] for word in unit.words], from_array(field, rows)))
        for vector, side_units, side in (
            (source, view.sources, view.source_side),
            (target, view.targets, view.target_side),
        )
        for unit in side_units
        if unit.sbox and len(rows := detector(unit.sbox, count, side))
    )


def _witness(segment: Segment, count: Count, found: Distance) -> dict[str, list[int]]:
    """The lightest word, recounted."""
    field, source = segment.matrix.field, list(found.message)
    target = Numbers(field).mix(source, from_array(field, oriented(segment, count).matrix))
    ends = (source, target) if propagation_of(count) == "differential" else (target, source)
    if (active := active_sboxes(segment, count, *ends)) != found.upper:
        raise AssertionError(f"the {count} witness has {active} active S-boxes, not {found.upper}")
    return dict(zip(("input", "output"), ends, strict=True))


def _finding(segment: Segment, budget: int, deadline: Deadline) -> Finding:
    parts = {c: [p.distance for p in components(segment, c, budget, deadline)] for c in COUNTS}
    lower = {count: min(found.lower for found in parts[count]) for count in COUNTS}
    lightest = {count: min(parts[count], key=lambda found: found.upper) for count in COUNTS}
    upper = {count: lightest[count].upper for count in COUNTS}
    methods = sorted({found.method for count in COUNTS for found in parts[count]})
    invertible = segment.matrix.inverse() is not None

    def shown(count: Count) -> str:
        return f"{lower[count]}" + f" to {upper[count]}" * (upper[count] > lower[count])

    summary = f"differential {shown('differential')}, linear {shown('linear')}"
    for count in ("differential_nontrivial", "linear_nontrivial"):
        if lower[count] != lower[propagation_of(count)]:
            summary += f", {shown(count)} without free {propagation_of(count)} transitions"
    return Finding(
        "branch-number",
        None,
        "property",
        "unknown" if "time limit" in methods else "proved",
        summary + ("" if invertible else "; the matrix is singular"),
        value={
            **{str(count): lower[count] for count in COUNTS},
            "exact": lower == upper,
            "at_most": upper,
            "invertible": invertible,
            "methods": methods,
        },
        witness={count: _witness(segment, count, lightest[count]) for count in COUNTS},
    )


def analyze_branch_numbers(question: Question) -> list[Finding]:
    """One finding for each different result among the linear layers, the weakest first."""
    circuit = question.circuit
    if len(circuit.sbox_layers) < 2:
        circuit = question.iterated._circuit(circuit.rounds + 1)
    fixed = dict.fromkeys(segment for segment in inner_segments(circuit) if not segment.drawn)
    if not fixed:
        reason = "no fixed linear layer lies between two S-box layers"
        return [Finding("branch-number", None, "property", "not-applicable", reason)]
    findings = [_finding(s, search_budget(question), question.deadline) for s in fixed]
    different = {finding.summary: finding for finding in reversed(findings)}.values()
    return sorted(different, key=lambda f: (f.value["differential"], f.value["linear"]))
