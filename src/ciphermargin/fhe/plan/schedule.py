"""Orders recorded operations into instructions, with all products of one depth together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ciphermargin.fhe.plan.lowering import Node, Operation


class Mark(NamedTuple):
    """Ciphertexts whose noise budget is reported. Those of an `output` are decrypted too."""

    operation: Literal["probe", "output"]
    label: str
    nodes: Sequence[Node]


class Instruction(NamedTuple):
    """`multiply` takes its inputs in pairs. `free` lists the wires that are read no more."""

    operation: Operation | Literal["probe", "output"]
    inputs: tuple[int, ...]
    results: tuple[int, ...]
    operand: Any
    free: tuple[int, ...] = ()


def needed(roots: Iterable[Node], seen: set[Node] | None = None) -> Iterator[Node]:
    """The roots and all that they depend on, inputs first, leaving out and adding to `seen`."""
    seen = set() if seen is None else seen
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, ready = pending.pop()
        if ready:
            yield node
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *((child, False) for child in reversed(node.inputs))]


def _numbers(nodes: Iterable[Node]) -> tuple[int, ...]:
    return tuple(node.number for node in nodes)


def schedule(marks: Sequence[Mark]) -> tuple[Instruction, ...]:
    """Everything but a product waits until it is needed, so that few ciphertexts are alive."""
    live: set[Node] = set()
    products: dict[int, list[Node]] = {}
    for node in needed(
        (n for mark in marks if mark.operation == "output" for n in mark.nodes), live
    ):
        if node.operation == "multiply":
            products.setdefault(node.depth, []).append(node)
    instructions: list[Instruction] = []
    done: set[Node] = set()

    def compute(nodes: Sequence[Node]) -> tuple[int, ...]:
        instructions.extend(
            Instruction(node.operation, _numbers(node.inputs), (node.number,), node.operand)
            for node in needed(nodes, done)
        )
        return _numbers(nodes)

    depth = 0
    for mark in marks:
        nodes = [node for node in mark.nodes if node in live]
        while depth < max((node.depth for node in nodes), default=0):
            depth += 1
            operands = compute([operand for node in products[depth] for operand in node.inputs])
            instructions.append(Instruction("multiply", operands, _numbers(products[depth]), None))
            done.update(products[depth])
        if nodes:
            instructions.append(Instruction(mark.operation, compute(nodes), (), mark.label))
    return _with_releases(instructions)


def _with_releases(instructions: Sequence[Instruction]) -> tuple[Instruction, ...]:
    read_later: set[int] = set()
    released = []
    for instruction in reversed(instructions):
        last = tuple(sorted(set(instruction.inputs) - read_later))
        read_later.update(last)
        released.append(instruction._replace(free=last))
    return tuple(reversed(released))


def most_alive(instructions: Iterable[Instruction]) -> int:
    alive = most = 0
    for instruction in instructions:
        alive += len(instruction.results)
        most = max(most, alive)
        alive -= len(instruction.free)
    return most
