from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell

from streamproc import Post, Senses, edits

NOTEBOOK = Path(__file__).parents[2] / "examples/feed.ipynb"


def parsed(html):
    return ElementTree.fromstring(f"<div>{html}</div>")


def test_the_example_notebook_runs_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook, shell, results = nbformat.read(NOTEBOOK, 4), InteractiveShell(user_ns={}), []
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            done = shell.run_cell(cell.source)
            done.raise_error()
            results.append(done.result)
    shown, _ = shell.display_formatter.format(results[1])
    assert "car" in [cell.text for cell in parsed(shown["text/html"]).iter("span")]
    assert results[-1] == "car"


def test_each_sense_has_a_row_and_a_bar_as_long_as_its_share(senses):
    page, summary = parsed(senses._repr_html_()), senses.describe("jaguar")
    rows = [["".join(cell.itertext()) for cell in row] for row in page.find("table")][1:]
    assert [row[:3] for row in rows] == [[s.id, s.name, f"{s.share:.0%}"] for s in summary.senses]
    lengths = {}
    for bar in page.find("svg").iter("rect"):
        lengths[bar.get("y")] = lengths.get(bar.get("y"), 0) + float(bar.get("width"))
    shares = [length / sum(lengths.values()) for length in lengths.values()]
    assert shares == pytest.approx([sense.share for sense in summary.senses], abs=0.01)


def test_a_users_text_stays_text():
    markup = '"><script>alert(1)</script>'
    senses = Senses.learn([], [f"jaguar {markup}"])
    senses.correct(senses.terms()[0], edits.Answer(Post("1", f"jaguar {markup}"), markup))
    page = parsed(senses._repr_html_())
    assert not list(page.iter("script"))
    assert markup in page.itertext()
