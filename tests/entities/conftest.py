from importlib.resources import files
from pathlib import Path

import pytest

from streamproc.entities.kb.build import build
from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.entities.kb.sources.files import files_in, read_source


@pytest.fixture(scope="session")
def demo_kb(tmp_path_factory):
    """The folder of a knowledge base built from the demo's tables."""
    folder = tmp_path_factory.mktemp("kb")
    tables = files_in(Path(str(files("streamproc") / "demo_kb")))
    build((fact for table in tables for fact in read_source(str(table))), folder)
    return folder


@pytest.fixture(scope="session")
def kb(demo_kb):
    return KnowledgeBase(demo_kb)
