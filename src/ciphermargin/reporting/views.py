"""How each kind of result is laid out, for the terminal, notebooks and reports alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import singledispatch

from ciphermargin.claims.auditing import Audit, Judged
from ciphermargin.finding import Finding
from ciphermargin.margins.result import Margin
from ciphermargin.margins.rounds import FLOOR, Recommendation
from ciphermargin.provenance import Findings
from ciphermargin.reporting import fhe_views
from ciphermargin.reporting.blocks import Block, Table, Text, table_of
from ciphermargin.reporting.cells import shortened
from ciphermargin.reporting.digest import (
    HEADER,
    claim_line,
    finding_row,
    footnotes,
    frontier,
    headline,
)
from ciphermargin.results.checking import Check

_RELATIONS = {"equal": "", "at-least": "at least ", "at-most": "at most "}


@singledispatch
def view(result: object) -> list[Block]:
    raise TypeError(f"{type(result).__name__} has no layout")


for _layout in (fhe_views.estimate, fhe_views.selection, fhe_views.verification):
    view.register(_layout)


def _findings(findings: Sequence[Finding]) -> list[Block]:
    first = findings[0]
    details = [
        *first.value.items(),
        *((f"witness {k}", v) for k, v in (first.witness or {}).items()),
    ]
    lines = [f"  {name}: {shortened(value)}" for name, value in details]
    lines += [f"  assumes: {assumption}" for assumption in first.assumptions]
    table = Table(HEADER, list(map(finding_row, findings)))
    return [table, Text(["The first finding in detail:", *lines], code=True)] if lines else [table]


view.register(Findings, _findings)
view.register(Finding, lambda finding: _findings([finding]))


@view.register
def _margin(margin: Margin) -> list[Block]:
    rows = list(map(finding_row, frontier(margin)))
    return [Text(headline(margin), code=True), Table(HEADER, rows), Text(footnotes(margin))]


def _short(row: Mapping[str, object]) -> dict[str, object]:
    names = {
        **{
            "recommended_rounds": "rounds",
            "attacked_rounds": "attacked",
            "binding_attack": "binds",
        },
        **{"multiplications": "products", "backend": "library", "ring_dimension": "N"},
        **{"predicted_seconds": "seconds", "predicted_kib_per_second": "KiB/s"},
    }
    return {names.get(key, key): value for key, value in row.items()}


@view.register
def _recommendation(found: Recommendation) -> list[Block]:
    lines = [
        f"{found.examined.cipher}: {found.reason}",
        claim_line(found.examined.threat),
        f"  design    {found.design_rounds} rounds",
    ]
    blocks: list[Block] = [Text(lines, code=True)]
    if found.sensitivity:
        blocks.append(table_of(map(_short, found.sensitivity)))
    if found.sweep:
        rows = [_short(row) for row in found.sweep]
        remarks = [
            f"{r['parameter']} {r['value']}: {text}" for r in rows if (text := r.pop("remark"))
        ]
        blocks += [table_of(rows), Text(["The FHE figures are predictions.", *remarks])]
    return [*blocks, Text([FLOOR, f"Not covered: {'; '.join(found.examined.not_covered)}."])]


def claim_row(claim: Judged) -> dict[str, object]:
    conclusion = claim.conclusion and f"The conclusion that it supports: {claim.conclusion}."
    reason = claim.reason if claim.verdict != "holds" or claim.aspect == "conclusion" else None
    remarks = (claim.says, reason and f"Here: {reason}.", claim.note, conclusion)
    return {
        "claim": claim.id,
        "where": claim.where,
        "aspect": claim.aspect,
        "published": _RELATIONS[claim.relation] + shortened(claim.published, 60),
        "recomputed": shortened(claim.recomputed, 60),
        "verdict": claim.verdict,
        "remarks": " ".join(filter(None, remarks)),
    }


@view.register
def _audit(audit: Audit) -> list[Block]:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in audit.counts.items())
    blocks: list[Block] = [
        Text([audit.paper, f"{len(audit.claims)} claims: {counts}.", *audit.notes])
    ]
    groups = {
        "Claims that differ or are refuted": ("differs-safe", "differs-unsafe", "refuted"),
        "Claims that hold": ("holds",),
        "Claims that were not checked": ("not-checked",),
    }
    for place, (caption, verdicts) in enumerate(groups.items()):
        if rows := [claim_row(claim) for claim in audit.claims if claim.verdict in verdicts]:
            blocks.append(replace(table_of(rows), caption=caption, folded=place > 0))
    return blocks


@view.register
def _check(check: Check) -> list[Block]:
    failed = [asdict(checked) for checked in check.checks if not checked.ok]
    if failed:
        rows = ({key: value for key, value in row.items() if key != "ok"} for row in failed)
        return [Text([f"failed: {len(failed)} of {len(check.checks)} checks"]), table_of(rows)]
    return [Text([f"ok: the result is unchanged, and its {check.witnesses} witness(es) hold"])]
