from importlib.resources import files

import pytest

from streamproc.entities.kb.build import build
from streamproc.entities.kb.sources.files import read_source
from tests.running import DEMO_TERMS, demo_posts


@pytest.fixture(scope="package")
def run(live_run, tmp_path_factory):
    """Tests share it, and their corrections are undone after each."""
    kb = tmp_path_factory.mktemp("kb") / "kb"
    tables = sorted(map(str, (files("streamproc") / "demo_kb").iterdir()))
    build((fact for table in tables for fact in read_source(table, None)), kb)
    with live_run(*DEMO_TERMS, "--kb", kb) as run:
        run.settle(demo_posts(), "apple", "jaguar", "python")
        yield run


@pytest.fixture(autouse=True)
def corrections_undone(request):
    if "run" not in request.fixturenames:
        yield
        return
    api = request.getfixturevalue("run").api
    yield
    for term in ("apple", "jaguar", "python"):
        for entry in reversed(api.get("history", term=term)["corrections"][1:]):
            if not entry.get("undone"):
                api.post("undo", term=term, number=entry["number"])
