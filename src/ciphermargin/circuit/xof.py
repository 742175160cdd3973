"""Public values drawn from an extendable-output function."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ciphermargin.circuit.fields import Field
from ciphermargin.circuit.matrix import Matrix
from ciphermargin.errors import InputError, suggestion

MatrixRecipe = Literal["sequential", "uniform", "invertible"]


@dataclass(frozen=True)
class Xof:
    """How field elements come out of SHAKE. The defaults are YuS's convention.

    A draw reads `sample_bytes` bytes as an integer, keeps its low floor(log2 q) or
    ceil(log2 q) bits, and repeats until the value is a field element.
    """

    function: Literal["shake128", "shake256"] = "shake128"
    mask: Literal["floor", "ceil"] = "floor"
    byte_order: Literal["big", "little"] = "big"
    sample_bytes: int = 8
    counter_bytes: int = 8

    def __post_init__(self) -> None:
        for value, choices in (
            (self.function, ("shake128", "shake256")),
            (self.mask, ("floor", "ceil")),
            (self.byte_order, ("big", "little")),
        ):
            if value not in choices:
                raise InputError(f"unknown XOF setting '{value}'; {suggestion(value, choices)}")


def shake_chunks(function: str, seed: bytes, size: int) -> Iterator[bytes]:
    """The XOF's output, cut into pieces of `size` bytes."""
    state = hashlib.shake_128(seed) if function == "shake128" else hashlib.shake_256(seed)
    start, stop = 0, 512 * size
    while True:
        output = state.digest(stop)
        yield from (output[place : place + size] for place in range(start, stop, size))
        start, stop = stop, 4 * stop


class Sampler:
    """One stream of field elements."""

    def __init__(self, xof: Xof, field: Field, seed: bytes) -> None:
        self._xof, self._field = xof, field
        floor, ceil = field.order.bit_length() - 1, (field.order - 1).bit_length()
        bits = floor if xof.mask == "floor" else ceil
        self._mask = (1 << bits) - 1
        self._chunks = shake_chunks(xof.function, seed, max(xof.sample_bytes, -(-bits // 8)))

    @classmethod
    def for_block(cls, xof: Xof, field: Field, nonce: bytes, counter: int) -> Sampler:
        if not 0 <= counter < 256**xof.counter_bytes:
            raise InputError(f"the counter {counter} does not fit in {xof.counter_bytes} bytes")
        return cls(xof, field, nonce + counter.to_bytes(xof.counter_bytes, "big"))

    def vector(self, length: int, *, nonzero: bool = False) -> tuple[int, ...]:
        values: list[int] = []
        while len(values) < length:
            value = int.from_bytes(next(self._chunks), self._xof.byte_order) & self._mask
            if nonzero <= value < self._field.order:
                values.append(value)
        return tuple(values)

    def matrix(self, size: int, recipe: MatrixRecipe) -> Matrix:
        if recipe == "sequential":
            return self._sequential(size)
        while True:
            matrix = Matrix(self._field, (self.vector(size) for _ in range(size)))
            if recipe == "uniform" or matrix.inverse() is not None:
                return matrix

    def _sequential(self, size: int) -> Matrix:
        """The size-th power of a companion matrix, as in Pasta (Dobraunig et al., TCHES 2023)."""
        field, first = self._field, self.vector(size, nonzero=True)
        rows = [first]
        while len(rows) < size:
            *rest, last = rows[-1]
            shifted = zip(first, (0, *rest), strict=True)
            rows.append(tuple(field.add(field.mul(a, last), b) for a, b in shifted))
        return Matrix(field, rows)


@dataclass(frozen=True)
class Draw:
    """A vector, or `blocks` matrices on a diagonal, drawn anew for each nonce and counter."""

    index: int
    size: int
    nonzero: bool = False
    recipe: MatrixRecipe | None = None
    blocks: int = 1

    @property
    def is_structured(self) -> bool:
        """Each block follows from its first row."""
        return self.recipe == "sequential"

    def sample(self, sampler: Sampler) -> tuple[int, ...] | Matrix:
        if self.recipe is None:
            return sampler.vector(self.size, nonzero=self.nonzero)
        side = self.size // self.blocks
        return Matrix.diagonal([sampler.matrix(side, self.recipe) for _ in range(self.blocks)])
