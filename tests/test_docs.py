"""The manual's examples, run as a reader would."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
import uuid
from pathlib import Path

import click
import pytest

from streamproc import Senses
from streamproc.cli.main import cli
from tests.servers.redis import redis_server

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]
BLOCK = re.compile(r"^(<!-- not run.*\n)?```(\w*)\n((?s:.*?))^```", re.M)


def blocks(page, language):
    return [code for _, kind, code in BLOCK.findall(page.read_text()) if kind == language]


def script(page):
    forms = {"sh": "{}", "python": "python <<'PYTHON'\n{}PYTHON\n"}
    found = BLOCK.findall(page.read_text())
    return "".join(
        forms[kind].format(code) for skip, kind, code in found if kind in forms and not skip
    )


@pytest.mark.parametrize(
    "name", ["getting-started", "one-meaning", "audit", "python", "archive", "corrections"]
)
def test_a_guide_works_from_top_to_bottom(name, kafka, tmp_path):
    own = uuid.uuid4().hex
    settings = {f"STREAMPROC_{x}": own + x for x in ("TOPIC", "OUTPUT_TOPIC", "GROUP")}
    settings["STREAMPROC_INPUT_TOPIC"] = settings["STREAMPROC_TOPIC"]
    settings["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with redis_server() as redis:
        text = script(ROOT / f"docs/guides/{name}.md").replace("localhost:9092", kafka)
        text = text.replace("redis://localhost:6379", redis.url).replace("jaguar-cars", own)
        done = subprocess.run(
            ["bash", "-euxc", text],
            cwd=tmp_path,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
    assert done.returncode == 0, done.stderr
    assert "jaguar-1" in done.stdout


def commands_shown():
    for page in PAGES:
        for code in blocks(page, "sh"):
            for line in re.findall(r"^streamproc (.*)", code.replace("\\\n", " "), re.M):
                yield shlex.split(re.split(r" [|>&]", line)[0], comments=True)


@pytest.mark.parametrize("words", list(commands_shown()), ids=" ".join)
def test_every_command_shown_has_those_options(words):
    command = cli
    while isinstance(command, click.Group):
        command, words = command.commands[words[0]], words[1:]
    _, left_over, _ = command.make_parser(click.Context(command)).parse_args(words)
    assert not left_over


def test_every_command_is_in_the_reference():
    reference = (ROOT / "docs/reference/commands.md").read_text()
    assert [name for name in cli.commands if not re.search(f"`{name}[` ]", reference)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in titles]


def test_terms_match_as_the_table_says():
    table = (
        (ROOT / "docs/reference/commands.md")
        .read_text()
        .split("| Does not match |")[1]
        .split("\n\n")[0]
    )
    rows = [
        [re.findall("`(.*?)`", cell) for cell in row.split("|")[1:4]]
        for row in table.split("\n")[2:]
    ]
    assert rows
    for term, matching, others in rows:
        labels = Senses.learn([], term).label(matching + others)
        assert [label.text for label in labels] == matching


def test_the_corrections_file_shown_loads():
    senses = Senses.learn([], [])
    senses.import_corrections(*blocks(ROOT / "docs/guides/corrections.md", "toml"))
    assert [label.name for label in senses.label(["JLR", "Jaguar XF"])] == ["car", "car"]


def test_the_settings_file_shown_loads(streamproc, tmp_path):
    (settings,) = blocks(ROOT / "docs/reference/commands.md", "toml")
    (tmp_path / "settings.toml").write_text(settings)
    done = streamproc("label", "-", "--config", "settings.toml", input="jaguar eats an apple\n")
    assert done.stdout.count("\n") == len(tomllib.loads(settings)["term"])
