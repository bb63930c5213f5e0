from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Move, edited
from streamproc.senses.counts import recounting
from streamproc.senses.labelling.labeller import Labeller
from tests.small import jaguar

WORDS = ["engine", "dealer", "prey", "coach", "", "dealer" + " so" * 900]
MOVED = edited(jaguar(), [Move("jaguar-t2", "sales")])


def counts(model, posts):
    return Counter(label.sense or "unsure" for label in Labeller([model]).label(posts))


def estimate(words, most):
    posts, draw = (
        [Post(str(at), f"jaguar {word}") for at, word in enumerate(words)],
        recounting.Draw(),
    )
    labeller = Labeller([jaguar()])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recounting, "MOST_DRAWN", most)
        for part in (posts[:7], posts[7:]):
            matches = labeller.matcher.match(part)
            draw.add(matches, labeller.label_matches(matches).labels)
    drawn, counted = draw.by_term["jaguar"], counts(jaguar(), posts)
    assert min(len(posts), most // 2) <= len(drawn) <= most
    assert recounting.recounted(counted, drawn, jaguar(), 0) == counted
    return recounting.recounted(counted, drawn, MOVED, 0), counts(MOVED, posts)


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=40))
def test_counts_keep_their_sum_and_are_exact_while_every_label_is_drawn(words):
    estimated, true = estimate(words, 10)
    assert sum(estimated.values()) == len(words)
    assert estimated == true or len(words) > 10


def test_the_draw_is_even_over_an_input_that_changes():
    estimated, true = estimate(["engine"] * 900 + ["dealer"] * 2100, 100)
    assert estimated == pytest.approx(true, abs=40)
