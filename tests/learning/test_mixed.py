import numpy as np

from streamproc.learning.corpus import read_corpus
from streamproc.learning.topics.mixed import lookalikes, mixed_posts
from streamproc.learning.topics.space import place_posts
from streamproc.senses.model import Model
from tests.learning.made_up import posts
from tests.learning.test_meanings import everyday_words


def test_a_mixed_group_gives_up_the_posts_with_a_clue_and_keeps_the_rest():
    chatter = posts("chatter", 120, words=" ".join(everyday_words(300, 3000)))
    corpus = read_corpus(Model("jaguar"), posts("car", 100) + posts("car", 4, seed=1) + chatter)
    space, ids = place_posts(corpus), np.array([post.id[:5] for post in corpus.posts])
    group, no_posts = (ids != "car-0").astype(int), np.zeros(len(ids), bool)

    is_mixed = mixed_posts(space, group, no_posts)
    assert np.array_equal(is_mixed, group == 1)
    after = group[lookalikes(space, group, is_mixed, ~no_posts)]
    assert not after[ids != "chatt"].any()
    assert after[ids == "chatt"].mean() > 0.9
    assert np.array_equal(group[lookalikes(space, group, is_mixed, no_posts)], group)
