"""Chaghri: Ashur, Mahzoun and Toprakhisar, CCS 2022. Its decryption is the cheap direction."""

from ciphermargin.circuit.additive import AdditiveMap
from ciphermargin.circuit.cipher import IteratedCipher
from ciphermargin.circuit.fields import GF
from ciphermargin.circuit.matrix import Matrix
from ciphermargin.circuit.sbox import Sbox
from ciphermargin.circuit.threat import ThreatModel
from ciphermargin.circuit.trace import State, Trace
from ciphermargin.circuit.xof import ShakeSampler, Xof

# From the designers' code, which has the repaired version.
C1, C2, C3, C4 = 0x1D3559EA9CB5D666, 0x730F7923E256DC23, 0x2A77A53EA5BA6151, 0x8F66540C5C8B086
MDS = [[0x40, 0x380, 0x1B00], [0x38, 0x110, 0xBA0], [0xE, 0x6C, 0x318]]
GOLD = 2**32 + 1
# The coefficients of x^(2^i) in the affine map, and its constant.
AFFINE = {1: ({3: C1}, C2), 2: ({8: C1, 2: C2, 0: C3}, C4)}


def chaghri(name: str, version: int) -> IteratedCipher:
    field, (terms, constant) = GF(2**63, 2**63 + 3), AFFINE[version]
    linear = AdditiveMap(field, [terms.get(place, 0) for place in range(max(terms) + 1)])
    matrix, root = Matrix(field, MDS), pow(GOLD, -1, field.order - 1)
    undo_linear, undo_matrix = linear.inverse(), matrix.inverse()
    assert undo_linear is not None
    assert undo_matrix is not None
    step = Sbox(field, lambda x: (x**GOLD).map(linear) + constant)
    undo_step = Sbox(field, lambda y: (y - constant).map(undo_linear) ** root)

    def encrypt(trace: Trace) -> State:
        sampler = ShakeSampler(Xof(), field, b"Chaghri")
        keys = [trace.key(3) + sampler.vector(3)]
        for _ in range(2 * trace.rounds):
            keys.append(keys[-1].substitute(step).mix(matrix) + sampler.vector(3))
        state = trace.input() + keys.pop()
        for _ in trace.each_round():
            for _ in range(2):
                state = state.mix(undo_matrix).substitute(undo_step) + keys.pop()
        return state

    return IteratedCipher(
        name,
        encrypt,
        field=field,
        words=3,
        rounds=8,
        threat=ThreatModel(128, access="chosen-ciphertext"),
        notes=["The key schedule's constants are seeded random ones, not the designers'."],
    )
