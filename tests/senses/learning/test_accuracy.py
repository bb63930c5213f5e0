"""Floors a little under the measured figures, on outside data."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[3] / "benchmarks" / "accuracy.py"


@pytest.mark.parametrize(
    ("name", "floors"),
    [("weps3", {"macro-F1": 0.77, "recall": 0.83}), ("coarsewsd", {"macro-F1": 0.84, "ARI": 0.58})],
)
def test_the_default_method_is_accurate_on_labelled_posts(shared, name, floors):
    command = [sys.executable, BENCHMARK, shared / f"data/senses/{name}.jsonl.gz", "--seeds", "2"]
    line = subprocess.check_output(command, text=True).splitlines()[0]
    figures = dict(each.rsplit(" ", 1) for each in line.partition("refined: ")[2].split(", "))
    assert {key: figures[key] for key in floors if float(figures[key]) < floors[key]} == {}
