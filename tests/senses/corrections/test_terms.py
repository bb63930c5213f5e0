"""What stays of a term, and of a deleted post."""

import uuid

import pytest
from msgspec.structs import replace

from streamproc import Post, Senses, StreamprocError
from streamproc.learning.editor import Editor
from streamproc.senses.corrections.edits import Answer, Describe, Name, Pin, Send, edited
from streamproc.senses.model import Model
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.recovery.format_1 import upgrade_terms
from tests.senses.corrections.systems import POSTS, delete, learnt, sense_of, texts_kept

SECRET = Post("secret", "My jaguar is hidden in the garage")


def test_another_spelling_is_the_same_term(senses):
    assert senses.add_term("JAGUAR") == "jaguar"
    assert senses.add_term("Coca-Cola") == senses.add_term("coca cola") == "Coca-Cola"
    senses.import_corrections("[terms.Jaguar]\naliases = ['jag']\n[terms.JAGUAR]\nmuted = ['a']")
    assert sorted(senses.terms()) == ["Coca-Cola", "jaguar"]
    said = senses.model("jaguar").corrections
    assert (said.aliases, said.muted) == (["jag"], ["a"])


def test_learning_takes_every_spelling_for_one_term():
    answers = {"JAGUAR": {POSTS[0].id: "mine"}}
    senses = Senses.learn(POSTS[:5], ["jaguar", "Jaguar"], answers=answers)
    assert [label.name for label in senses.label(POSTS[:1])] == ["mine"]


def test_a_removed_term_gets_its_corrections_and_answers_back(senses):
    senses.correct("jaguar", Name(sense_of(senses, "car"), "car"), Answer(SECRET, "car"))
    exported = senses.export_corrections()
    senses.remove_term("jaguar")
    assert senses.terms() == []
    assert senses.add_term("Jaguar") == "jaguar"
    assert senses.export_corrections() == exported
    assert texts_kept(senses) == {SECRET.text}


def test_a_deletion_reaches_the_answers_of_a_removed_term(senses):
    senses.correct("jaguar", Answer(SECRET, "car"))
    senses.remove_term("jaguar")
    delete(senses, SECRET)
    senses.add_term("jaguar")
    assert texts_kept(senses) == set()


@pytest.mark.parametrize("between", ["", "[terms.jaguar]"])
def test_an_import_never_brings_a_deleted_text_back(senses, between, monkeypatch):
    senses.correct("jaguar", Answer(SECRET, "car"))
    exported = senses.export_corrections()
    delete(senses, SECRET)
    monkeypatch.setattr(senses.repository, "deleted", lambda posts: set())  # long forgotten
    senses.import_corrections(between)
    senses.import_corrections(exported)
    assert SECRET.text in exported
    assert SECRET.text not in texts_kept(senses)
    assert SECRET.text not in senses.export_corrections()


def test_an_import_leaves_out_a_deleted_post_that_was_answered_elsewhere(senses):
    elsewhere, other = Senses.learn([], "jaguar"), Post("other", "A jaguar in the open")
    elsewhere.correct("jaguar", Answer(SECRET, "car"), Answer(other, "car"))
    delete(senses, SECRET)
    senses.import_corrections(elsewhere.export_corrections())
    assert texts_kept(senses) & {SECRET.text, other.text} == {other.text}


def test_an_answer_taken_back_keeps_its_text_for_an_undo(senses):
    senses.correct("jaguar", Answer(SECRET, "car"))
    senses.correct("jaguar", Answer(SECRET, None))
    senses.remove_term("jaguar")
    senses.add_term("jaguar")
    senses.undo("jaguar")
    assert SECRET.text in senses.export_corrections()


def test_a_start_describes_only_what_is_new_to_it(senses):
    def described():
        return {s.name: s.description for s in senses.describe("jaguar").senses if s.description}

    Editor(senses.repository, "jaguar").start_with({"car": "the car maker"})
    senses.correct("jaguar", Describe("car", "British cars"))
    version = senses.model("jaguar").version
    Editor(senses.repository, "jaguar").start_with({"car": "the car maker"})
    assert (described(), senses.model("jaguar").version) == ({"car": "British cars"}, version)
    Editor(senses.repository, "jaguar").start_with({"car": "luxury cars"})
    assert described() == {"car": "luxury cars"}


def test_a_saved_model_does_not_replace_senses_that_are_there(senses):
    senses.correct("jaguar", Name(sense_of(senses, "car"), "car"))
    senses.adopt(learnt())
    assert senses.label("jaguar engine gearbox")[0].name == "car"


@pytest.mark.parametrize("topic", ["my.posts", "my_posts"])
def test_no_route_leads_to_a_topic_of_the_stream(senses, topic, monkeypatch):
    senses.correct("jaguar", Name(sense_of(senses, "cat"), "cat"), Send("cat", "older"))
    monkeypatch.setattr(senses.repository, "reserved_routes", lambda: {"my.posts", "older"})
    senses.correct("jaguar", Name(sense_of(senses, "car"), "car"))
    with pytest.raises(StreamprocError, match="the stream itself uses it"):
        senses.correct("jaguar", Send("car", topic))
    route = f"[terms.first]\n[[terms.second.senses]]\nname = 'a'\nroute = {{to = '{topic}'}}"
    with pytest.raises(StreamprocError, match="the stream itself uses it"):
        senses.import_corrections(route)
    assert senses.terms() == ["jaguar"]


def test_two_spellings_in_redis_become_one_term_with_all_their_corrections(redis):
    database = Database(redis, f"c{uuid.uuid4().hex[:12]}")
    repository, post = RedisRepository(database), Post("1", "Apple crumble")
    said = {
        "apple": [Pin("fruit", "pie"), Pin("fruit", "tree"), Send("fruit", "fruit")],
        "Apple": [Pin("company", "iphone"), Answer(post, "fruit")],
    }
    for term, edits in said.items():
        database.redis.sadd(database.key("terms"), term)
        repository.publish(replace(edited(Model(term), edits), version=1), [], [post])
        database.redis.delete(database.key_of("answered", term))
    for _ in range(2):
        upgrade_terms(database)
    senses = Senses(repository)
    (term,) = senses.terms()
    labels = senses.label(["apple pie", "apple iphone", post])
    assert [label.name for label in labels] == ["fruit", "company", "fruit"]
    senses.remove_term("APPLE")
    assert repository.answered(term) == [post]
    assert {senses.add_term(spelling) for spelling in said} == {term}
