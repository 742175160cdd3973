"""YuS's round count, as its design parameters change: reports/round-counts.md."""

from pathlib import Path

import ciphermargin
from ciphermargin.files import write_atomically
from ciphermargin.reporting import markdown
from ciphermargin.reporting.blocks import Heading, Text
from ciphermargin.reporting.views import view

SWEEP = {"truncate": [0, 11, 12, 18], "prime": [65537, 4298506241], "words": [24, 36, 48]}

found = ciphermargin.rounds("yus-128", sweep=SWEEP)
blocks = [Heading("Round counts", 1), Text(["Written by make estimates."]), *view(found)]
write_atomically(Path("reports/round-counts.md"), markdown.document(blocks))
print("wrote reports/round-counts.md")
