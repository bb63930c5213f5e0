import logging

import pytest

from streamproc.logs import start_logging


@pytest.mark.parametrize("as_json", [False, True])
def test_a_log_line_never_holds_control_characters(capsys, monkeypatch, as_json):
    monkeypatch.setattr(logging.root, "handlers", [])
    start_logging(as_json)
    text = "a\x1b[2J\x9b\u202e\rb"
    logging.getLogger("streamproc").warning("%s", text + "\nforged", exc_info=ValueError(text))
    lines = capsys.readouterr().err.split("\n")
    assert all(map(str.isprintable, lines))
    assert "forged" in lines[0]
