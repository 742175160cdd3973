"""Predicts how much of SEAL's invariant noise budget a plan spends.

It follows the log2 standard deviation of a noise coefficient, times the plaintext modulus, with
sums taken as independent. Products use the average-case bound of Biasioli, Marcolla, Calderini
and Mono (ePrint 2023/600), where each power of the secret weighs more than the last.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ciphermargin.fhe.plan.schedule import Instruction
from ciphermargin.fhe.plan.task import Plan

SIGMA = 3.2
_SECRET_VARIANCE = 2 / 3
# Calibrated on real runs: what a product spends beyond the formula.
_PER_PRODUCT = 0.15


class _Wire(NamedTuple):
    noise: float
    depth: int


def _independent_sum(a: float, b: float) -> float:
    return max(a, b) + math.log2(1 + 4 ** -abs(a - b)) / 2


class _Model:
    def __init__(self, prime: int, dimension: int, batches: bool, primes: int) -> None:
        self.n, self.log_t = dimension, math.log2(prime)
        self.rounding = math.log2((1 + _SECRET_VARIANCE * dimension) / 12) / 2 + self.log_t
        self.vector = self.log_t + (math.log2(dimension / 12) / 2 if batches else 0)
        self.key_switching = math.log2(SIGMA**2 * dimension * primes / 3) / 2 + self.log_t

    def product(self, a: _Wire, b: _Wire) -> _Wire:
        depth = max(a.depth, b.depth) + 1
        # The largest of the secret's n/2 embeddings ends up deciding.
        secret_weight = min(depth + 1, math.log(self.n))
        growth = self.rounding + math.log2(self.n * secret_weight) / 2 + _PER_PRODUCT
        noise = a.noise + 1 if a is b else _independent_sum(a.noise, b.noise)
        return _Wire(_independent_sum(noise + growth, self.key_switching), depth)

    def result(self, instruction: Instruction, inputs: list[_Wire]) -> _Wire:
        operation, operand = instruction.operation, instruction.operand
        if operation == "encrypt":
            return _Wire(self.rounding, 0)
        if operation in ("add", "subtract"):
            a, b = inputs
            return _Wire(_independent_sum(a.noise, b.noise), max(a.depth, b.depth))
        factor = 0.0
        if operation == "multiply_plain":
            factor = math.log2(operand) if isinstance(operand, int) else self.vector
        return inputs[0]._replace(noise=inputs[0].noise + factor)


def forecast(plan: Plan, dimension: int, batches: bool, primes: int) -> dict[str, float]:
    """The bits spent at each mark."""
    model = _Model(plan.field.characteristic, dimension, batches, primes)
    # The budget looks at twice the largest coefficient.
    peak = 1 + math.log2(2 * math.log(dimension)) / 2
    wires: dict[int, _Wire] = {}
    spent = {}
    for instruction in plan.instructions:
        inputs = [wires[wire] for wire in instruction.inputs]
        if instruction.operation == "multiply":
            products = map(model.product, inputs[::2], inputs[1::2])
            wires.update(zip(instruction.results, products, strict=True))
        elif instruction.results:
            wires[instruction.results[0]] = model.result(instruction, inputs)
        else:
            spent[instruction.operand] = max(wire.noise for wire in inputs) + peak
    return spent
