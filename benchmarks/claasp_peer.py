"""Prints CLAASP's seconds and its answer for "aes" or "present", imports left out."""

import subprocess
import sys
import time

import sage.all  # noqa: F401
from claasp.cipher_modules.models.cp.mzn_models import (
    mzn_xor_differential_trail_search_fixing_number_of_active_sboxes_model as active_sboxes,
)
from claasp.cipher_modules.models.sat.sat_models import sat_xor_differential_model as trails
from claasp.cipher_modules.models.utils import set_fixed_variables
from claasp.ciphers.block_ciphers.aes_block_cipher import AESBlockCipher
from claasp.ciphers.block_ciphers.present_block_cipher import PresentBlockCipher


def single_key(key_bits: int, block_bits: int) -> list[dict]:
    return [
        set_fixed_variables("key", "equal", list(range(key_bits)), [0] * key_bits),
        set_fixed_variables("plaintext", "not_equal", list(range(block_bits)), [0] * block_bits),
    ]


start = time.perf_counter()
if sys.argv[1] == "aes":
    solvers = subprocess.check_output(["minizinc", "--solvers"], text=True).lower()
    solver = "chuffed" if "chuffed" in solvers else "gecode"
    print(solver, flush=True)
    cipher = AESBlockCipher(number_of_rounds=int(sys.argv[2]))
    model = active_sboxes.MznXorDifferentialFixingNumberOfActiveSboxesModel(cipher)
    model.build_xor_differential_trail_first_step_model(-1, single_key(128, 128))
    answer = int(model.solve_model("xor_differential_first_step", solver)[0][0])
else:
    print("CaDiCaL", flush=True)
    model = trails.SatXorDifferentialModel(PresentBlockCipher(number_of_rounds=int(sys.argv[2])))
    found = model.find_lowest_weight_xor_differential_trail(single_key(80, 64), "CADICAL_EXT")
    answer = found["total_weight"]
print(time.perf_counter() - start, answer)
