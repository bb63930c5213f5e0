"""Floors a little under the measured figures, on outside data."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "accuracy.py"


@pytest.mark.parametrize(
    ("name", "floors"),
    [
        ("weps3", {"macro-F1": 0.785, "recall": 0.83}),
        ("coarsewsd", {"macro-F1": 0.85, "ARI": 0.62}),
    ],
)
def test_the_default_method_is_accurate_on_labelled_posts(shared, name, floors):
    command = [sys.executable, BENCHMARK, shared / f"data/senses/{name}.jsonl.gz", "--seeds", "2"]
    line = subprocess.check_output(command, text=True).splitlines()[0]
    figures = dict(each.rsplit(" ", 1) for each in line.partition("refined: ")[2].split(", "))
    assert {key: figures[key] for key in floors if float(figures[key]) < floors[key]} == {}


def test_senses_are_meanings_in_real_tweets(shared):
    data = shared / "data"
    command = [
        sys.executable,
        BENCHMARK.with_name("meanings.py"),
        data / "meanings/tweets.jsonl.gz",
    ]
    output = subprocess.check_output([*command, "--streams", data / "streams", "--seeds", "1"])
    line = output.decode().splitlines()[0].partition("all terms: ")[2]
    senses, meaning_f1, post_f1 = (float(each.rsplit(" ", 1)[1]) for each in line.split(", "))
    assert senses <= 12
    assert meaning_f1 >= 0.64
    assert post_f1 >= 0.74
