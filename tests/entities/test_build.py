import numpy as np
import pytest

from streamproc.entities.api import Entities
from streamproc.entities.kb import storage
from streamproc.entities.kb.build import build
from streamproc.entities.kb.facts import Alias, Redirect, Relation
from streamproc.entities.kb.knowledge_base import NONE, KnowledgeBase
from streamproc.entities.kb.storage import FILE_NAME
from streamproc.errors import StreamprocError

WITHOUT_COUNTS = [
    Alias("Lutetia", "Paris"),
    Alias("C++", "C++"),
    Alias("Springfield", "Springfield (Oregon)"),
    Alias("Springfield", "Springfield (Ohio)"),
    Alias("北京", "Beijing"),
    Redirect("French Republic", "France"),
    Relation("Paris", "French Republic"),
    Relation("France", "Paris"),
    Relation("Louvre", "Paris"),
    Relation("Paris, Texas", "Texas"),
    Relation("Texas", "Texas"),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "notes.txt").write_text("mine")
    return folder, build(WITHOUT_COUNTS, folder)


def linked(folder, text, method="default"):
    return [(m.text, m.entity) for m in Entities(folder, method).link(text)[0].mentions]


def test_redirects_are_followed_and_a_relation_counts_once(built):
    folder, summary = built
    kb = KnowledgeBase(folder)
    assert (summary.entities, summary.relations) == (9, 3)
    assert kb.entity_named("French Republic") == NONE
    _, neighbours = kb.neighbours_of(np.array([kb.entity_named("Paris")]), 10)
    assert sorted(map(kb.title, neighbours)) == ["France", "Louvre"]


def test_the_default_method_needs_no_counts(built):
    assert linked(built[0], "off to paris and the louvre") == [
        ("paris", "Paris"),
        ("louvre", "Louvre"),
    ]


def test_ties_go_by_prior_and_then_by_title(built):
    assert linked(built[0], "paris or springfield", "lookup") == [
        ("paris", "Paris"),
        ("springfield", "Springfield (Ohio)"),
    ]


def test_signs_and_scripts_without_spaces_are_looked_up(built):
    assert linked(built[0], "c, c# or c++? 我在北京工作", "lookup") == [
        ("c++", "C++"),
        ("北京", "Beijing"),
    ]


def test_a_failed_build_leaves_the_folder_as_it_was(built):
    folder, _ = built
    before = (folder / FILE_NAME).read_bytes()
    with pytest.raises(StreamprocError, match="no alias or relation"):
        build([], folder)
    assert (folder / FILE_NAME).read_bytes() == before
    assert sorted(path.name for path in folder.iterdir()) == [FILE_NAME, "notes.txt"]


def test_the_order_of_the_facts_does_not_matter(built, tmp_path):
    build(WITHOUT_COUNTS[::-1], tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == (built[0] / FILE_NAME).read_bytes()


@pytest.mark.parametrize("kept", [0, 5, 1000, -1])
def test_a_cut_off_store_is_refused(built, tmp_path, kept):
    (tmp_path / FILE_NAME).write_bytes((built[0] / FILE_NAME).read_bytes()[:kept])
    with pytest.raises(StreamprocError, match=r"damaged.*kb build"):
        KnowledgeBase(tmp_path)


def test_a_store_of_another_format_version_is_refused(built, monkeypatch):
    monkeypatch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
    with pytest.raises(StreamprocError, match="another version"):
        KnowledgeBase(built[0])
