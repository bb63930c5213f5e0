from functools import partial

import pytest
from msgspec.structs import replace

from streamproc.api import Senses
from streamproc.entities.linking.naming import name_sense
from streamproc.learning.naming.entity_names import named_after_entities
from streamproc.posts.record import Post
from tests.running import demo_posts

PHONES = ["my apple iphone will not charge", "apple updates the ipad", "a new laptop from apple"]
BAKING = ["apple crumble with cinnamon", "picked an apple in the orchard", "baking with apple"]


@pytest.mark.parametrize(
    ("term", "keywords", "texts", "entity"),
    [
        ("apple", ["iphone", "ipad", "laptop"], PHONES, "Apple Inc."),
        ("Apple", ["crumble", "orchard", "cinnamon"], BAKING, "Apple"),
        ("apple", ["strap"], ["my apple watch strap", "lost an Apple Watch"], "Apple Watch"),
        ("apple", ["singer", "album"], ["apple sings tonight", "a new album by apple"], None),
        ("charge", ["iphone"], PHONES[:1], None),
        ("apple", [], [], None),
    ],
    ids=["company", "fruit", "longer name", "another meaning", "unknown term", "no posts"],
)
def test_a_sense_gets_an_entity_only_where_one_clearly_fits(kb, term, keywords, texts, entity):
    assert name_sense(kb, term, keywords, texts) == entity


@pytest.fixture(scope="module")
def learnt():
    posts = [Post(post["id"], post["text"]) for post in demo_posts()]
    return Senses.learn(posts, ["apple"]).model("apple"), posts


def names(model):
    return [sense.name for sense in model.senses]


def test_learnt_senses_are_named_and_stay_so_without_the_knowledge_base(kb, learnt):
    model, posts = learnt
    named = named_after_entities(model, model, posts, partial(name_sense, kb))
    assert {sense.entity for sense in named.senses} >= {"Apple", "Apple Inc."}
    assert named_after_entities(model, named, posts, None).senses == named.senses


def test_a_sense_with_no_entity_keeps_its_keyword_name(learnt):
    model, posts = learnt
    assert names(named_after_entities(model, model, posts, lambda *_: None)) == names(model)


def test_a_users_name_stays(learnt):
    model, posts = learnt
    first, *others = model.senses
    model = replace(model, senses=[replace(first, name="mine", named=True), *others])
    sense, *_ = named_after_entities(model, model, posts, lambda *_: "Apple").senses
    assert (sense.name, sense.entity) == ("mine", "Apple")


def test_senses_of_one_entity_are_told_apart_by_a_lasting_keyword(learnt):
    model, posts = learnt
    named = named_after_entities(model, model, posts, lambda *_: "Apple")
    assert len(set(names(named))) == len(model.senses) > 1
    first, *others = names(named)
    assert first == "Apple"
    assert all(name.startswith("Apple: ") for name in others)

    topics = [replace(topic, keywords=topic.keywords[::-1]) for topic in model.topics]
    again = named_after_entities(replace(model, topics=topics), named, posts, lambda *_: "Apple")
    assert names(again) == names(named)
