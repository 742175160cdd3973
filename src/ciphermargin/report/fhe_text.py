"""LWE estimates, parameter choices and real runs, for the terminal."""

from __future__ import annotations

from dataclasses import asdict

from ciphermargin.costs.lwe.problem import LweEstimate
from ciphermargin.fhe.parameters import parameters_from
from ciphermargin.fhe.search import Choice, Selection
from ciphermargin.fhe.verification import Verification
from ciphermargin.report.cells import plain, power
from ciphermargin.report.text import print_rows, print_table


def _say(*lines: str) -> None:
    print(*map(plain, lines), sep="\n")


def _subject(cipher: str, rounds: int | None, direction: str) -> str:
    circuit = "decryption" if direction == "decrypt" else "keystream"
    return f"{cipher}, {circuit}" + (f" of {rounds} rounds" if rounds else "")


def print_estimate(estimate: LweEstimate) -> None:
    if estimate.bits is not None:
        _say(f"{estimate.bits} bits, estimated")
    else:
        _say("no verdict" + (f"; at most {estimate.at_most} bits" if estimate.at_most else ""))
    _say(f"engine: {estimate.engine}", f"cost model: {estimate.cost_model}", "")
    print_table(
        ("attack", "cost"),
        [
            (name, f"failed: {estimate.failures[name]}" if cost is None else power(cost))
            for name, cost in estimate.attacks.items()
        ],
    )
    if estimate.notes:
        _say("", *estimate.notes)


def choice_row(found: Choice) -> dict[str, object]:
    shown = found.to_dict()
    return {
        "N": shown["ring_dimension"],
        "slots": shown["slots"],
        "log_q": shown["log_q"],
        "security": shown["security_bits"],
        "budget": shown["predicted_noise_budget_bits"],
        "seconds": shown["predicted_seconds"],
        "KiB/s": shown["predicted_kib_per_second"],
        "GiB": shown["predicted_memory_gib"],
        "parameters": str(found.parameters),
    }


def print_selection(selection: Selection) -> None:
    counts = asdict(selection.task.plan.counts)
    _say(
        f"{_subject(**selection.task.to_dict())}, in {selection.backend}: "
        f"{selection.level:g} bits, {selection.depth_after} levels left, by {selection.objective}",
        ", ".join(f"{name.replace('_', ' ')} {n}" for name, n in counts.items() if n),
        "",
    )
    if not selection.choices:
        _say(selection.shortfall)
        return
    print_rows([choice_row(found) for found in selection.choices])
    best = selection.choices[0]
    _say(
        "",
        "The noise budget in bits, the time and the memory are predicted; verify measures them.",
        f"Security is by the {best.security.engine} estimator: {best.security.cost_model}.",
        "The first choice in C++:",
        "",
        *best.setup_code,
    )


def print_verification(run: Verification) -> None:
    verdict = "confirmed" if run.confirmed else "not confirmed"
    subject = _subject(run.cipher, run.rounds, run.direction)
    _say(f"{subject}, in {run.library or run.backend}: {verdict}")
    _say(*(f"  {cause}" for cause in run.causes), "")
    answer = {True: "yes", False: "no"}
    own_level = run.library_security_bits
    rows = {
        "parameters": str(parameters_from(run.parameters)),
        "ring": f"N = {run.ring_dimension}, log q = {run.log_q}"
        + " (predicted)" * (run.library is None),
        "decrypts": f"{answer[run.decrypts]}; {run.words_checked} words "
        f"in {run.slots_checked} slots compared",
        f"meets {run.level:g} bits": f"{answer[run.meets_security]}; "
        f"{run.security_bits or 'unknown'} by {run.security_engine} ({run.cost_model})",
        "library's own level": own_level and f"{own_level:.1f}",
        "noise budget": ", ".join(f"{label} {bits:.0f}" for label, bits in run.budgets.items()),
        "predicted budget": f"transciphered {run.predicted_noise_budget_bits:.0f}",
        "seconds": ", ".join(f"{phase} {spent:.3g}" for phase, spent in run.seconds.items()),
        "throughput": run.kib_per_second and f"{run.kib_per_second} KiB/s",
        "peak memory": run.peak_memory_gib and f"{run.peak_memory_gib} GiB",
    }
    print_table(("", "measured"), [row for row in rows.items() if row[1]])
    if run.notes:
        _say("", *run.notes)
