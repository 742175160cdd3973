"""What the server is to compute: transcipher a block in every slot, then the user's own work."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

from ciphermargin.circuit.arrays import Array, arrays
from ciphermargin.circuit.cipher import IteratedCipher
from ciphermargin.circuit.decryption import decryption
from ciphermargin.circuit.fields import Field, PrimeField
from ciphermargin.circuit.iterated import Circuit
from ciphermargin.circuit.lanes import lane_states, placeholders
from ciphermargin.circuit.permutator import FilterPermutator
from ciphermargin.circuit.program import Program, Step
from ciphermargin.errors import InputError, choice
from ciphermargin.fhe.plan.counts import Counts, count
from ciphermargin.fhe.plan.lowering import Lowering, Node, Public, Value
from ciphermargin.fhe.plan.schedule import Instruction, Mark, schedule
from ciphermargin.question import Direction

TRANSCIPHERED, FINISHED = "transciphered", "after the follow-on work"
MAX_DEPTH_AFTER = 200


@dataclass(frozen=True)
class Inputs:
    """What the server holds, with `key` under encryption.

    `key` has the round-key words; for a filter permutator, the key words that the filter reads,
    with their whitening in `block`. `ciphertext` is the symmetric one.
    """

    key: Sequence[Public]
    ciphertext: Sequence[Array]
    block: Sequence[Public] = ()
    drawn: Sequence[Array] = ()


@dataclass(frozen=True, repr=False)
class Plan:
    """`counts` leaves out the follow-on work, and the subtraction of a keystream."""

    field: Field
    instructions: tuple[Instruction, ...]
    counts: Counts


@dataclass(frozen=True)
class Task:
    """`direction` is the circuit that runs: a block cipher encrypts in counter mode."""

    cipher: IteratedCipher | FilterPermutator
    rounds: int | None
    direction: Direction = "encrypt"
    follow_on: Program | None = None

    @classmethod
    def of(
        cls,
        cipher: IteratedCipher | FilterPermutator,
        rounds: int | None,
        direction: str | None = None,
    ) -> Task:
        """Without a direction, a block cipher decrypts unless its encryption is shallower."""
        if isinstance(cipher, FilterPermutator) and cipher.order != 2:
            raise InputError(
                f"{cipher.name} works in Z{cipher.order}, and BGV and BFV slots hold field elements"
            )
        if isinstance(cipher, IteratedCipher) and cipher.defect:
            raise InputError(f"{cipher.name} defines no encryption: {cipher.defect}")
        forward, backward = cls(cipher, rounds), cls(cipher, rounds, "decrypt")
        invertible = (
            isinstance(cipher, IteratedCipher)
            and cipher.kind == "block"
            and decryption(cipher._circuit(rounds)) is not None
        )
        if direction is None:
            cheaper = invertible and backward.plan.counts.depth <= forward.plan.counts.depth
            return backward if cheaper else forward
        if choice("direction", direction, get_args(Direction)) == "encrypt":
            return forward
        if not invertible:
            raise InputError(f"{cipher.name} has no decryption circuit; it runs as a keystream")
        return backward

    def leaving(self, levels: int) -> Task:
        """Each level multiplies every word by its neighbour and adds 1."""
        if not 0 <= levels <= MAX_DEPTH_AFTER:
            raise InputError(
                f"the depth to leave must be from 0 to {MAX_DEPTH_AFTER}, not {levels}"
            )
        if not levels:
            return self
        one, steps, wires = self.words, [Step("constant", (), 1)], list(range(self.words))
        for _ in range(levels):
            first = self.words + len(steps)
            for place, pair in enumerate(zip(wires, wires[1:] + wires[:1], strict=True)):
                steps += [Step("mul", pair), Step("add", (first + 2 * place, one))]
            wires = list(range(first + 1, self.words + len(steps), 2))
        return replace(self, follow_on=Program(self.field, self.words, tuple(steps), tuple(wires)))

    def to_dict(self) -> dict[str, Any]:
        return {"cipher": self.cipher.name, "rounds": self.rounds, "direction": self.direction}

    @property
    def field(self) -> Field:
        return self.cipher.field if isinstance(self.cipher, IteratedCipher) else PrimeField(2)

    @cached_property
    def circuit(self) -> Circuit:
        assert isinstance(self.cipher, IteratedCipher)
        forward = self.cipher._circuit(self.rounds)
        return (self.direction == "decrypt" and decryption(forward)) or forward

    @property
    def words(self) -> int:
        """The message words in one block."""
        return self.circuit.output_words if isinstance(self.cipher, IteratedCipher) else 1

    def blocks(self, slots: int) -> int:
        """Slots cannot select different key words, so a filter permutator gains nothing by them."""
        return slots if isinstance(self.cipher, IteratedCipher) else 1

    @cached_property
    def plan(self) -> Plan:
        """The plan with stand-ins for the data, on which only the plaintexts' values depend."""
        lane = arrays(self.field).zeros(1)
        if isinstance(self.cipher, FilterPermutator):
            whitening = [int(self.cipher.whitening)] * self.cipher.inputs
            return self.plan_for(Inputs([0] * self.cipher.inputs, [lane], whitening))
        key = [0] * len(self.circuit.schedule.outputs)
        block, drawn = [lane] * self.circuit.words, placeholders(self.circuit)
        return self.plan_for(Inputs(key, [lane] * self.words, block, drawn))

    def plan_for(self, inputs: Inputs) -> Plan:
        lowering = Lowering(self.field)
        rounds = self._states(lowering, inputs)
        result = [lowering.encrypted(word) for word in rounds[max(rounds)]]
        marks = [
            Mark("probe", f"round {number}", [word for word in state if isinstance(word, Node)])
            for number, state in rounds.items()
            if number
        ]
        message: Sequence[Value] = result
        if self.direction == "encrypt":
            message = list(map(lowering.sub, inputs.ciphertext, result))
        marks.append(Mark("output", TRANSCIPHERED, list(map(lowering.encrypted, message))))
        if self.follow_on:
            finished = self.follow_on.run(lowering, message)
            marks.append(Mark("output", FINISHED, list(map(lowering.encrypted, finished))))
        return Plan(self.field, schedule(marks), count(self.field, result))

    def _states(self, lowering: Lowering, inputs: Inputs) -> dict[int, list[Value]]:
        """The state after each round."""
        if isinstance(self.cipher, FilterPermutator):
            whitened = map(lowering.add, map(lowering.encrypted, inputs.key), inputs.block)
            return {0: [self.cipher._filter(lowering, list(whitened))]}
        # The client expands the key, so the server pays nothing for the key schedule.
        wires = self.circuit.schedule.outputs
        encrypted: dict[int, Value] = {
            wire: lowering.encrypted(word)
            for wire, word in dict(zip(wires, inputs.key, strict=True)).items()
        }
        encrypted |= self.circuit.schedule.constants()
        block = inputs.block if self.direction == "encrypt" else inputs.ciphertext
        keys = [encrypted[wire] for wire in wires]
        states = lane_states(self.circuit, lowering, keys, block, inputs.drawn, lambda lanes: lanes)
        return dict(zip(self.circuit.layer_rounds, states, strict=True))
