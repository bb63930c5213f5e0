import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.entities.api import Entities
from streamproc.entities.linking import linker
from streamproc.entities.linking.coherence import relatedness
from streamproc.entities.linking.profiles import PROFILE_SIZE, ProfileKeeper
from streamproc.entities.record import METHODS
from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from tests.running import demo_posts


@pytest.fixture
def link(demo_kb):
    """The entity of each mention in the last of some posts."""

    def entities(*posts, method="default"):
        return {m.text: m.entity for m in Entities(demo_kb, method).link(posts)[-1].mentions}

    return entities


def test_lookup_takes_the_longest_match_and_the_highest_prior(link):
    assert link("jaguar land rover uses python", method="lookup") == {
        "jaguar land rover": "Jaguar Land Rover",
        "python": "Python (programming language)",
    }


def test_depth_1_keeps_directly_related_mentions_and_depth_2_those_with_a_neighbour(link):
    text = "a jaguar in peru ate my ipad and airpods in thailand"
    direct = {"jaguar": "Jaguar", "peru": "Peru"}
    assert link(text, method="depth1") == direct
    assert link(text, method="depth2") == direct | {"ipad": "iPad", "airpods": "AirPods"}


def test_a_lone_but_clear_mention_is_kept(link):
    assert link("flying to brazil tomorrow") == {"brazil": "Brazil"}
    assert link("flying to brazil tomorrow", method="depth2") == {}


@pytest.mark.parametrize(
    ("text", "entity"),
    [
        ("a jaguar in the pantanal", "Jaguar"),
        ("the new jaguar is built in solihull", "Jaguar Cars"),
    ],
)
def test_related_mentions_decide_between_candidates(link, text, entity):
    assert link(text)["jaguar"] == entity


def test_names_are_found_in_hashtags_and_handles_but_not_in_links_or_a_retweets_source(link):
    text = "RT @Porsche: #CostaRica #southamerica with @tim_cook https://example.com/brazil"
    assert link(text) == {
        "CostaRica": "Costa Rica",
        "southamerica": "South America",
        "tim_cook": "Tim Cook",
    }


def test_a_capitalised_name_that_the_knowledge_base_lacks_has_no_entity(link):
    assert link("we spoke to Marisol Quintanar about it") == {"Marisol Quintanar": None}


def test_capitals_raise_the_confidence_of_a_name(demo_kb):
    texts = ["Off to Peru with my sister", "Off to peru with my Porsche"]
    capital, small = (links.mentions[0] for links in Entities(demo_kb).link(texts))
    assert capital.entity == small.entity == "Peru"
    assert capital.confidence > small.confidence


@pytest.mark.parametrize(
    ("earlier", "later"),
    [({}, {"reply_to": "1"}), ({"author": "Ana"}, {"author": "@ana"}), ({"tag": "#Trip"},) * 2],
    ids=["reply", "author", "hashtag"],
)
def test_context_decides_where_the_post_cannot(demo_kb, link, earlier, later):
    first = {"id": "1", "text": f"a jaguar in the pantanal, brazil {earlier.get('tag', '')}"}
    second = {"id": "2", "text": f"I love that Jaguar {later.get('tag', '')}"}
    assert link(first, {"text": "I love that Jaguar"})["Jaguar"] != "Jaguar"
    assert link(first | earlier, second | later)["Jaguar"] == "Jaguar"

    apart = Entities(demo_kb)
    apart.link(first | earlier)
    assert apart.link(second | later)[0].mentions[0].entity == "Jaguar"


def test_a_deleted_post_is_no_context_for_its_replies(demo_kb):
    entities = Entities(demo_kb)
    entities.link({"id": "1", "text": "a jaguar in the pantanal, brazil"})
    entities.link({"id": "1", "status": "deleted"})
    [links] = entities.link({"text": "I love that Jaguar", "reply_to": "1"})
    assert links.mentions[0].entity != "Jaguar"


@pytest.mark.parametrize("before", ["", "🐆🇧🇷 ", "&amp; ", "ﬁne İ ß ", "e\u0301\u200b ", "ＡＢ… "])
def test_offsets_count_the_code_points_of_the_text_as_given(demo_kb, before):
    [links] = Entities(demo_kb, "lookup").link(f"{before}Peru\u0301's #CostaRica")
    assert [(m.start - len(before), m.end - len(before), m.entity) for m in links.mentions] == [
        (0, 5, "Peru"),
        (9, 18, "Costa Rica"),
    ]


pieces = ["Peru", "jaguar", "tim cook", "brazil", "rt", "&amp;", "http://a.b/", *" #@.'+\n\0ﬁ北🐆"]
texts = st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=12).map("".join)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=60)
@given(batch=st.lists(texts, max_size=3))
def test_mentions_of_any_text_are_in_order_apart_and_inside_it(kb, method, batch):
    posts = [Post(str(number), text) for number, text in enumerate(batch)]
    for post, links in zip(posts, linker.Linker(kb, method).link(posts), strict=True):
        assert all(one.end <= other.start for one, other in pairwise(links.mentions))
        for mention in links.mentions:
            assert 0 <= mention.start < mention.end <= len(post.text)
            assert mention.text == post.text[mention.start : mention.end]
            assert 0 < mention.confidence <= 1


@pytest.mark.parametrize("method", METHODS)
def test_unrelated_posts_are_linked_alike_together_and_one_by_one(kb, method):
    posts = [Post(post["id"], post["text"].replace("#", "")) for post in demo_posts()[::8]]
    link = linker.Linker(kb, method).link
    assert link(posts) == [link([post])[0] for post in posts]


def test_relatedness_agrees_with_sets_of_neighbours(kb):
    near = [set(kb.neighbours_of(np.array([at]), len(kb))[1].tolist()) for at in range(len(kb))]
    ones, others = np.triu_indices(len(kb), 1)
    pairs, ties = list(zip(ones, others, strict=True)), relatedness(kb, ones, others)
    assert ties.direct.tolist() == [other in near[one] for one, other in pairs]
    shared = [sum(len(near[via]) ** -0.5 for via in near[a] & near[b]) for a, b in pairs]
    assert ties.shared == pytest.approx([math.log1p(5 * each) for each in shared])


def test_profiles_in_memory_are_bounded_and_keep_what_is_frequent():
    keeper = ProfileKeeper(most=2)
    for number in range(200):
        keeper.add({"#tag": {"Peru": 1, f"Place {number}": 1}, f"post:{number}": {"Peru": 1}})
    kept = keeper.read(["#tag", *(f"post:{number}" for number in range(200))])
    assert list(kept) == ["#tag", "post:198", "post:199"]
    assert len(kept["#tag"]) <= PROFILE_SIZE
    assert max(kept["#tag"], key=kept["#tag"].get) == "Peru"


def test_mistakes_in_the_api_are_named(demo_kb, tmp_path):
    with pytest.raises(StreamprocError, match="no method 'depth3'"):
        Entities(demo_kb, "depth3")
    with pytest.raises(StreamprocError, match="no knowledge base in"):
        Entities(tmp_path)
    with pytest.raises(StreamprocError, match="Not a post"):
        Entities(demo_kb).link({"id": "1"})
