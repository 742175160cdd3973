"""The audits of the shipped papers, in reports/audits/."""

from pathlib import Path

import ciphermargin
from ciphermargin.claims.reader import PAPERS
from ciphermargin.files import write_atomically
from ciphermargin.reporting import markdown
from ciphermargin.reporting.blocks import Heading
from ciphermargin.reporting.publishing import audit_blocks
from ciphermargin.reporting.tables import write_table

METHOD = """
Written by `make audit`. Each paper has its page in this folder. `recomputed` is the share of the
claims, timings aside, that have a verdict other than `not-checked`.
"""

folder, rows = Path("reports/audits"), []
for paper in PAPERS:
    audit = ciphermargin.audit(paper)
    blocks = [Heading(f"Audit: {paper}", 1), *audit_blocks(audit, paper)]
    write_atomically(folder / f"{paper}.md", markdown.document(blocks))
    checked = [c.verdict != "not-checked" for c in audit.claims if c.aspect != "timing"]
    share = f"{sum(checked) / len(checked):.0%}"
    rows.append({"paper": paper, "claims": len(audit.claims), **audit.counts, "recomputed": share})
write_table(rows, "Audits", METHOD, folder / "README.md")
print("wrote reports/audits/")
