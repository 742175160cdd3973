"""TFHE's noise model and search; and, with CIPHERMARGIN_TEST_TFHE=1, its driver."""

import os

import pytest
from conftest import ROOT

import ciphermargin
from ciphermargin import FilterBlock, FilterPermutator, InputError, ThreatModel, load
from ciphermargin.ciphers.elisabeth import tables
from ciphermargin.fhe.parameters import read_parameters
from ciphermargin.fhe.plan.task import Task
from ciphermargin.fhe.search import BACKENDS

PAPER = ROOT / "verification" / "designers" / "elisabeth-one-switch.toml"
COUNTING = [*range(1, 9), *range(15, 7, -1)]
real_driver = pytest.mark.skipif(
    not os.environ.get("CIPHERMARGIN_TEST_TFHE"),
    reason="set CIPHERMARGIN_TEST_TFHE=1 to build the TFHE driver",
)


def filter_of(function, width):
    return FilterPermutator(
        "f", [FilterBlock(16, function, width=width)], key_words=32, threat=ThreatModel(80)
    )


def test_the_search_meets_the_level_and_the_failure_rate(tmp_path):
    found = ciphermargin.params("elisabeth-4")
    best, lax = found.to_dict(), ciphermargin.params("elisabeth-4", failure=20).to_dict()
    assert (best["backend"], best["operations"]["bootstraps"]) == ("tfhe", 96)
    assert min(best["security_bits"], lax["security_bits"]) >= 128
    assert best["log2_failure"] <= -64 < lax["log2_failure"] <= -20
    found.save(tmp_path / "set.toml")
    assert read_parameters(tmp_path / "set.toml").settings() == found.best().settings()


def test_the_papers_set_fails_about_once_in_forty_thousand():
    plan = Task.of(load("elisabeth-4"), None).plan
    failure = BACKENDS["tfhe"].predict(plan, read_parameters(PAPER)).log2_failure
    assert failure == pytest.approx(-15.2, abs=0.1)


@pytest.mark.parametrize(
    ("cipher", "options", "message"),
    [
        ("yus-80", {"backend": "tfhe"}, "takes filters"),
        ("elisabeth-4", {"backend": "helib"}, "use the backend tfhe"),
        ("elisabeth-4", {"depth_after": 1}, "no products"),
        ("yus-80", {"failure": 40}, "tfhe only"),
        (filter_of(lambda x: x.lookup([1] + [0] * 15), 1), {}, "not negacyclic"),
    ],
)
def test_what_does_not_fit_is_refused(cipher, options, message):
    with pytest.raises(InputError, match=message):
        ciphermargin.params(cipher, **options)


@real_driver
def test_real_nibbles_decrypt():
    table = [entry + 3 & 15 for entry in tables()[0]]
    cipher = filter_of(lambda a, b, c: (3 * (a - b).lookup(table) - c).lookup(table) + a, 3)
    run = ciphermargin.verify(cipher, engine="embedded")
    assert run.confirmed
    assert run.noise_budget_bits == pytest.approx(run.predicted_noise_budget_bits, abs=0.8)


@real_driver
def test_a_noisy_set_fails_as_often_as_predicted():
    cipher = filter_of(lambda a, b: (a.lookup(tables()[0]) + b).lookup(COUNTING), 2)
    noisy = {**read_parameters(PAPER).to_dict(), "switch": [3, 3]}
    runs = [ciphermargin.verify(cipher, params=noisy, seed=s, engine="embedded") for s in range(8)]
    wrong = sum(int(cause.split()[0]) for run in runs for cause in run.causes if "differ" in cause)
    assert wrong == pytest.approx(8 * 32 * 2 ** runs[0].log2_failure, rel=0.5)
