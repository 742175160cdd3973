"""The `integral` analysis: zero sums that follow from degree bounds.

A polynomial in v words of GF(q) sums to zero over all their values if its degree is below
v (q - 1). In characteristic 2 it sums to zero over any subspace of more bits than its bit degree.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from operator import or_

import numpy as np

from ciphermargin.circuit.arrays import Array, all_vectors, arrays
from ciphermargin.circuit.decryption import inverse_layer
from ciphermargin.circuit.fields import Field
from ciphermargin.circuit.growth import Growth, Growths, members
from ciphermargin.circuit.inversion import bijectivity
from ciphermargin.circuit.iterated import Circuit, apply_layer
from ciphermargin.circuit.layers import FeedForward, LinearLayer, SboxLayer, Truncation
from ciphermargin.circuit.matrix import supports
from ciphermargin.circuit.sampling import encrypt_columns, random_words
from ciphermargin.circuit.segments import sbox_positions
from ciphermargin.circuit.threat import Access
from ciphermargin.finding import Finding
from ciphermargin.question import Direction, Question
from ciphermargin.trails.degrees import (
    NO_DECRYPTION,
    checked_active,
    constant_keys,
    directed,
    variables_on,
)

MAX_CONFIRMED_BITS = 17
_LANES = 2**13
_MAX_SINGLE_WORDS = 32
ACCESS: dict[Direction, Access] = {"encrypt": "chosen-plaintext", "decrypt": "chosen-ciphertext"}


@dataclass(frozen=True)
class ZeroSum:
    """The `active` words take all values, or with `bits` only that many of their low bits do."""

    active: tuple[int, ...]
    balanced: tuple[int, ...]
    log2_data: float
    bits: int | None = None


def saturated_states(circuit: Circuit, active: Sequence[int]) -> Iterator[list[Growth]]:
    """Degrees before and after each layer, when the active words take all their values.

    While a layer only permutes the set of texts, its outputs can be taken as the variables.
    """
    reading, keys = Growths(circuit.field), constant_keys(circuit)
    state = inputs = variables_on(active, circuit.words)
    independent = FeedForward() not in circuit.layers
    yield state
    for layer in circuit.layers:
        before, state = state, apply_layer(layer, reading, state, keys, inputs)
        if independent and isinstance(layer, SboxLayer):
            for box in layer.boxes:
                varying = [word for word in box.words if before[word].variables]
                moved = [word for word in box.words if state[word].variables]
                if len(moved) == len(varying) and bijectivity(box.sbox).holds:
                    for old, new in zip(varying, moved, strict=True):
                        state[new] = before[old]
                elif varying:
                    independent = False
        elif independent and isinstance(layer, LinearLayer):
            moved = [word for word, value in enumerate(state) if value.variables]
            independent = len(moved) == len(active) and layer.matrix.inverse() is not None
            state = variables_on(moved, circuit.words) if independent else state
        yield state


def sums_to_zero(field: Field, word: Growth, active_words: int) -> bool:
    if word.variables.bit_count() < active_words:
        return True  # each value then occurs a multiple of q times
    if field.characteristic == 2:
        return word.bit_degree < active_words * field.degree
    return word.degree < active_words * (field.order - 1)


def _whole_words(circuit: Circuit, active: tuple[int, ...]) -> ZeroSum:
    *_, output = saturated_states(circuit, active)
    field, count = circuit.field, len(active)
    balanced = tuple(i for i, word in enumerate(output) if sums_to_zero(field, word, count))
    return ZeroSum(active, balanced, count * field.bits)


def _subspace(circuit: Circuit, active: tuple[int, ...]) -> ZeroSum | None:
    inputs = variables_on(active, circuit.words)
    output = circuit.output(Growths(circuit.field), constant_keys(circuit), inputs)
    bits = min(word.bit_degree for word in output) + 1
    if bits >= len(active) * circuit.field.degree:
        return None
    balanced = tuple(index for index, word in enumerate(output) if word.bit_degree < bits)
    return ZeroSum(active[: -(-bits // circuit.field.degree)], balanced, bits, bits)


def _sources(circuit: Circuit, position: int, words: Sequence[int]) -> int:
    """The input words that vary when these words before a layer do, as a bit set."""
    needed = set(words)
    for layer in reversed(circuit.layers[:position]):
        inverse = inverse_layer(circuit.field, layer)
        if isinstance(layer, SboxLayer):
            needed.update(*(box.words for box in layer.boxes if needed & set(box.words)))
        elif isinstance(inverse, LinearLayer):
            needed = {i for i, row in enumerate(supports(inverse.matrix)) if needed & set(row)}
    return sum(1 << word for word in needed)


@lru_cache(maxsize=128)
def structures(circuit: Circuit) -> list[tuple[int, ...]]:
    """Single words, and runs of words, of first-round S-boxes and of those behind later ones."""
    sets = [1 << word for word in range(min(circuit.words, _MAX_SINGLE_WORDS))]
    step = max(1, circuit.words // _MAX_SINGLE_WORDS)
    sets += [(1 << count) - 1 for count in range(circuit.words, 0, -step)]
    for position in sbox_positions(circuit.layers)[:3]:
        layer = circuit.layers[position]
        assert isinstance(layer, SboxLayer)
        groups = list(dict.fromkeys(_sources(circuit, position, b.words) for b in layer.boxes))
        sets += [*groups[:4], *accumulate(groups, or_)]
    return sorted((tuple(members(chosen)) for chosen in set(sets)), key=lambda a: (len(a), a))


def zero_sums(circuit: Circuit, active: tuple[int, ...]) -> Iterator[ZeroSum]:
    # Any permutation sums to zero over its whole codebook.
    if len(active) < circuit.words and (found := _whole_words(circuit, active)).balanced:
        yield found
    if circuit.field.characteristic == 2 and (smaller := _subspace(circuit, active)):
        yield smaller


@lru_cache(maxsize=128)
def cheapest_zero_sum(circuit: Circuit) -> ZeroSum:
    found: list[ZeroSum] = []
    for active in structures(circuit):
        if any(best.log2_data <= (len(active) - 1) * circuit.field.bits for best in found):
            break
        found += zero_sums(circuit, active)
    return min(found, key=lambda z: (z.log2_data, -len(z.balanced)), default=ZeroSum((), (), 0.0))


def structure_texts(field: Field, base: Sequence[int], found: ZeroSum) -> Array:
    """The structure's texts as columns; the inactive words and bits are those of `base`."""
    ops = arrays(field)
    if found.bits is None:
        offsets = all_vectors(field, len(found.active))
    else:
        numbers, shifts = np.arange(2**found.bits), range(0, found.bits, field.degree)
        offsets = ops.of([(numbers >> s) % min(field.order, 2**found.bits) for s in shifts])
    texts = np.repeat(ops.of(base)[:, None], offsets.shape[1], axis=1)
    texts[list(found.active)] = ops.add(texts[list(found.active)], offsets)
    return texts


def structure_sums(
    circuit: Circuit, key: Sequence[int], base: Sequence[int], found: ZeroSum
) -> list[int]:
    ops, texts = arrays(circuit.field), structure_texts(circuit.field, base, found)
    round_keys, unrolled = circuit.round_keys(key), circuit.with_independent_keys()
    partial_sums = [
        ops.sum(encrypt_columns(unrolled, round_keys, texts[:, start : start + _LANES]).T)
        for start in range(0, texts.shape[1], _LANES)
    ]
    return list(ops.sum(ops.of(partial_sums)).tolist())


def _confirm(circuit: Circuit, found: ZeroSum) -> dict[str, list[int]]:
    """Sums real encryptions under a random key."""
    rng = random.Random(0)
    key = random_words(rng, circuit.field, circuit.key_words)
    base = random_words(rng, circuit.field, circuit.words)
    sums = structure_sums(circuit, key, base, found)
    if any(sums[word] for word in found.balanced):
        raise AssertionError(f"the zero sum {found} fails on the cipher")
    return {"key": key, "base": base, "sums": sums}


def zero_sum_finding(
    analysis: str,
    question: Question,
    circuit: Circuit,
    direction: Direction,
    found: ZeroSum,
    *,
    confirm: bool = True,
) -> Finding:
    value = {
        "balanced": list(found.balanced),
        "active": list(found.active),
        "active_bits": found.bits,
        "direction": direction,
    }
    if not found.balanced:
        summary = f"{direction}ing, no zero sum was proved, which does not exclude one"
        return Finding(analysis, question.rounds, "property", "estimated", summary, value=value)
    truncates = isinstance(circuit.layers[-1], Truncation)
    trivial = found.bits is None and len(found.active) == circuit.words and not truncates
    witness = (
        _confirm(circuit, found) if confirm and found.log2_data <= MAX_CONFIRMED_BITS else None
    )
    varying = f"{found.bits} bit(s)" if found.bits else f"{len(found.active)} word(s)"
    return Finding(
        analysis,
        question.rounds,
        "property" if trivial else "distinguisher",
        "demonstrated" if witness else "proved",
        f"{direction}ing with {varying} active, {len(found.balanced)} output words sum to zero",
        log2_time=found.log2_data,
        log2_data=found.log2_data,
        log2_memory=0.0,
        unit="encryptions",
        access=ACCESS[direction],
        value=value,
        assumptions=("The attacker can repeat a nonce.",) * bool(question.circuit.draws),
        witness=witness,
    )


def chosen_input_obstacle(circuit: Circuit) -> str | None:
    """Why the attacker cannot build a structure of inputs, if that is so."""
    if circuit.start is None:
        return None
    fresh = ", and the XOF gives each block its own round keys or layers" * bool(circuit.draws)
    return f"the attacker chooses no input: the first state is fixed{fresh}"


def directions(question: Question) -> tuple[Direction, ...]:
    if question.direction:
        return (question.direction,)
    only_encrypts = question.active is not None or question.iterated.kind != "block"
    return ("encrypt",) if only_encrypts else ("encrypt", "decrypt")


def in_each_direction(
    name: str, question: Question, analysis: Callable[[Circuit, Direction], list[Finding]]
) -> list[Finding]:
    """Runs an analysis of chosen inputs on the cipher and on its inverse, where they apply."""
    if reason := chosen_input_obstacle(question.circuit):
        return [Finding(name, question.rounds, "distinguisher", "not-applicable", reason)]
    findings = []
    for direction in directions(question):
        if circuit := directed(question.circuit, direction):
            findings += analysis(circuit, direction)
        else:
            findings.append(
                Finding(name, question.rounds, "distinguisher", "not-applicable", NO_DECRYPTION)
            )
    return findings


def by_degrees(question: Question, circuit: Circuit) -> ZeroSum:
    if question.active is None:
        return cheapest_zero_sum(circuit)
    return _whole_words(circuit, checked_active(question.active, circuit.words))


def analyze_integrals(question: Question) -> list[Finding]:
    def analysis(circuit: Circuit, direction: Direction) -> list[Finding]:
        return [
            zero_sum_finding(
                "integral", question, circuit, direction, by_degrees(question, circuit)
            )
        ]

    return in_each_direction("integral", question, analysis)
