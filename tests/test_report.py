import csv
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from conftest import EXAMPLES, ROOT

import ciphermargin
from ciphermargin.ciphers.index import NAMES
from ciphermargin.reporting.blocks import table_of

NAME = '=1+1 <b>&"x" 50% #1 _a_ \\input{x} [é] 中 $y$ ~^ </title><script>alert(1)</script>'
NOTE = "<img src=x onerror=alert(1)> \\end{document}"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    named = f"name = {json.dumps(NAME)}\nnotes = [{json.dumps(NOTE)}]"
    description = folder / "my cipher.toml"
    description.write_text(
        (EXAMPLES / "tutorial.toml").read_text().replace('name = "tutorial"', named)
    )

    def write(name):
        claims = [EXAMPLES / "tutorial-claims.toml"]
        ciphermargin.report(description, "flip-530", out=folder / name, claims=claims)
        return folder / name

    return write("first"), write("second")


def test_the_page_stands_alone_and_keeps_text_as_text(written):
    page = Page((written[0] / "index.html").read_text())
    assert not page.tags & {"script", "b", "link", "iframe"}
    assert all(address.startswith(("#", "data:image/svg+xml,")) for address in page.addresses)
    assert sum(address.startswith("data:") for address in page.addresses) == 3
    for shown in (NAME, NOTE, "below-claim", "Assumptions", "refuted", "ContextBuilder"):
        assert shown in page.text
    assert re.search(r"ciphermargin margin '.*my cipher\.toml' --draw", page.text)


def test_tables_keep_text_as_text(written):
    with (written[0] / "tables" / "margins.csv").open() as file:
        assert [row["cipher"] for row in csv.DictReader(file)] == [f"'{NAME}", "flip-530"]
    table = (written[0] / "tables" / "margins.tex").read_text()
    assert r"\toprule" in table
    assert r"50\% \#1 \_a\_ \textbackslash{}input\{x\}" in table
    assert "<script>" not in re.sub(r"(?m)^    .*", "", (written[0] / "report.md").read_text())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")
def test_the_latex_compiles(written, tmp_path):
    folder = shutil.copytree(written[0], tmp_path / "copy")
    tables = "\n".join(rf"\input{{tables/{t.name}}}" for t in (folder / "tables").glob("*.tex"))
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{array,booktabs}}\begin{{document}}{tables}\end{{document}}"
    )
    for name in ("report.tex", "paper.tex"):
        subprocess.run(["pdflatex", "-halt-on-error", name], cwd=folder, check=True, input=b"")


def test_a_second_run_gives_the_same_bytes(written):
    first, second = (
        {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}
        for folder in written
    )
    assert first == second
    assert ciphermargin.check(written[0] / "results.json").witnesses > 2


def test_results_display_in_notebooks():
    findings = ciphermargin.analyze("yus-80", "gcd", rounds=1)
    shown = {
        "2<sup>561.00</sup>": (findings, findings[0]),
        "no-attack-found": (ciphermargin.margin("yus-80"),),
        "at least 5 rounds": (ciphermargin.rounds("yus-80"),),
        "dual_hybrid": (ciphermargin.lwe(1024, 27, engine="embedded"),),
        "seal::": (ciphermargin.params("yus-80"),),
        "refuted": (ciphermargin.audit(EXAMPLES / "tutorial-claims.toml"),),
    }
    for text, results in shown.items():
        assert all(text in r._repr_html_() and "<table>" in r._repr_html_() for r in results)


def test_rows_with_different_keys_line_up():
    table = table_of([{"a": 1, "c": 3}, {"a": 4, "b": 5, "c": 6}])
    assert (table.header, table.rows) == (["a", "c", "b"], [[1, 3, None], [4, 6, 5]])


def approximately(data):
    if isinstance(data, dict):
        kept = (key for key in data if key not in ("digest", "versions"))
        return {key: approximately(data[key]) for key in kept}
    if isinstance(data, list):
        return list(map(approximately, data))
    return pytest.approx(data, rel=1e-7) if isinstance(data, float) else data


@pytest.mark.parametrize("name", NAMES)
def test_the_committed_margins_are_current(name):
    committed = json.loads((ROOT / "reports" / "margins.json").read_text())["ciphers"]
    stored = committed[NAMES.index(name)]
    fresh = ciphermargin.margin(name).to_dict()
    del fresh["digest"], fresh["versions"]
    assert fresh == approximately(stored), "run make all"
