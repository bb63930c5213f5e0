"""The commands on an archive that was filled from a file, and so has no Redis."""

import csv
import json

import pytest
from click.testing import CliRunner

from streamproc import StreamprocError
from streamproc.cli.main import cli
from tests.archive.records import add, label


@pytest.fixture
def command(archive, tmp_path):
    days = {"jaguar-1": "122", "jaguar-2": "2", "puma-1": "12"}
    for sense, own in days.items():
        times = enumerate(f"2026-03-0{day}T01:00:00Z" for day in own)
        term = sense[:-2]
        add(archive, *(label(f"{sense}{at}", term, sense, term, time=x) for at, x in times))
    return lambda line, *more: CliRunner().invoke(
        cli, [*line.split(), *more, "--state", str(tmp_path)], catch_exceptions=False
    )


def test_counts_takes_several_terms_and_a_sense_narrows_its_own(command):
    result = command("counts JAGUAR puma jaguar --sense jaguar-1")
    rows = map(json.loads, result.stdout.splitlines())
    assert [(row["time"][:10], row["term"], row["posts"]) for row in rows] == [
        ("2026-03-01", "jaguar", 1),
        ("2026-03-01", "puma", 1),
        ("2026-03-02", "jaguar", 2),
        ("2026-03-02", "puma", 1),
    ]
    assert "puma has none of these senses" in result.stderr
    with pytest.raises(StreamprocError, match="no sense 'cars'"):
        command("counts jaguar puma --sense cars")


def test_a_comparison_is_one_table(command, tmp_path):
    table = tmp_path / "table.csv"
    command("counts jaguar puma --compare --since 2026-03-02 --until 2026-03-03 -o", str(table))
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [(x["row"], x["term"], x["posts"], x["share"], x["change"]) for x in rows] == [
        ("total", "jaguar", "3", "0.75", "2.0"),
        ("total", "puma", "1", "0.25", "0.0"),
        ("step", "jaguar", "3", "0.75", ""),
        ("step", "puma", "1", "0.25", ""),
    ]


def test_a_comparison_leaves_out_a_period_before_the_archive_began(command):
    result = command("counts jaguar puma --compare --since 2026-03-02 --until 2026-03-04")
    total = json.loads(result.stdout.splitlines()[0])
    assert (total["posts"], total["posts_before"], total["change"]) == (3, None, None)
    assert "does not go back" in result.stderr


def test_why_counts_the_period_and_the_time_before(command):
    printed = command("why jaguar --since 2026-03-02 --until 2026-03-03").stdout
    assert printed.startswith("Posts: 3, against 1 ")


def test_a_broken_query_is_refused_and_writes_no_file(command, tmp_path):
    with pytest.raises(StreamprocError, match="OR needs a word after it"):
        command("posts jaguar --search", "recall OR", "-o", str(tmp_path / "out.csv"))
    assert not list(tmp_path.glob("*out.csv*"))
