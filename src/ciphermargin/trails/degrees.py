"""The `degree` analysis: word-level upper bounds on each output word's degree."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ciphermargin.circuit.decryption import decryption
from ciphermargin.circuit.fields import Field
from ciphermargin.circuit.growth import CONSTANT, Growth, Growths, variable
from ciphermargin.circuit.iterated import Circuit, apply_layer
from ciphermargin.circuit.layers import ConstantLayer, KeyLayer, Layer, SboxLayer
from ciphermargin.errors import InputError
from ciphermargin.finding import Finding
from ciphermargin.question import Direction, Question
from ciphermargin.trails.degree_bounds.combined import tightened

NO_DECRYPTION = "this cipher has no known decryption"


@lru_cache(maxsize=128)
def directed(circuit: Circuit, direction: Direction) -> Circuit | None:
    """The circuit under one nonce, or its inverse."""
    return circuit.typical if direction == "encrypt" else decryption(circuit.typical)


def checked_active(active: Sequence[int], words: int) -> tuple[int, ...]:
    if not active or not all(0 <= word < words for word in active):
        raise InputError(f"active words must be given as numbers from 0 to {words - 1}")
    return tuple(sorted(set(active)))


def variables_on(active: Sequence[int], words: int) -> list[Growth]:
    chosen = set(active)
    return [variable(word) if word in chosen else CONSTANT for word in range(words)]


def constant_keys(circuit: Circuit) -> list[Growth]:
    return [CONSTANT] * len(circuit.schedule.outputs)


def after_layer(
    circuit: Circuit, layer: Layer, state: list[Growth], inputs: list[Growth]
) -> list[Growth]:
    """Under a fixed key. The list may be shared, and must not be changed."""
    if isinstance(layer, ConstantLayer | KeyLayer):
        return state
    if isinstance(layer, SboxLayer):
        return _substituted(circuit.field, layer, tuple(state))
    return apply_layer(layer, Growths(circuit.field), state, (), inputs)


@lru_cache(maxsize=2**12)
def _substituted(field: Field, layer: SboxLayer, state: tuple[Growth, ...]) -> list[Growth]:
    return layer.apply(Growths(field), state)


def states_from(circuit: Circuit, inputs: list[Growth]) -> list[list[Growth]]:
    """Degrees before and after each layer."""
    states = [inputs]
    for layer in circuit.layers:
        states.append(after_layer(circuit, layer, states[-1], inputs))
    return tightened(circuit, states)


def plain_states(circuit: Circuit, active: Sequence[int]) -> list[list[Growth]]:
    return states_from(circuit, variables_on(active, circuit.words))


def analyze_degree(question: Question) -> list[Finding]:
    """In the active input words; a stream cipher has none, so there it is in key words."""
    direction, reading = question.direction or "encrypt", Growths(question.circuit.field)
    circuit = (
        question.circuit.dense if direction == "encrypt" else directed(question.circuit, direction)
    )
    if circuit is None:
        return [Finding("degree", question.rounds, "property", "not-applicable", NO_DECRYPTION)]
    in_key = circuit.start is not None
    words = circuit.key_words if in_key else circuit.words
    active = checked_active(range(words) if question.active is None else question.active, words)
    output = (
        circuit.run(reading, variables_on(active, words))
        if in_key
        else plain_states(circuit, active)[-1]
    )
    degrees = [word.degree for word in output]
    value: dict[str, object] = {
        "words": degrees,
        "variables": "key" if in_key else "input",
        "active": list(active),
        "direction": direction,
    }
    if circuit.field.characteristic == 2:
        value["bit_degrees"] = [word.bit_degree for word in output]
    least, most = (d if d < 10**12 else f"2^{d.bit_length()}" for d in (min(degrees), max(degrees)))
    summary = f"degree bounds from {least} to {most} in {len(active)} {value['variables']} word(s)"
    return [Finding("degree", question.rounds, "property", "proved", summary, value=value)]
