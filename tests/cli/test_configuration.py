"""Settings that several commands read from one environment or file."""

import click
import pytest

from streamproc.cli.main import cli


def parsed(*arguments):
    name, *rest = map(str, arguments)
    return cli.get_command(None, name).make_context(name, rest, click.Context(cli)).params


@pytest.mark.parametrize("name", ["input-topic", "topic"])
def test_ingest_takes_its_topic_under_either_name(name, tmp_path, monkeypatch):
    (config := tmp_path / "shared.toml").write_text(f"{name} = 'filed'")
    assert parsed("ingest", "-", "--config", config)["topic"] == "filed"
    monkeypatch.setenv(f"STREAMPROC_{name.upper().replace('-', '_')}", "set")
    assert parsed("ingest", "-", "--config", config)["topic"] == "set"


def test_what_is_set_for_a_run_reaches_no_command_to_which_it_means_something_else(tmp_path):
    (config := tmp_path / "shared.toml").write_text("output = 'labels.jsonl'\nmethod = 'paper'")
    assert parsed("run", "--config", config)["output"] == "labels.jsonl"
    for command in ("posts", "counts", "read"):
        assert parsed(command, "jaguar", "--config", config)["output"] is None
    assert parsed("link", "-", "--kb", tmp_path, "--config", config)["method"] == "default"
