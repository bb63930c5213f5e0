import numpy as np

from streamproc.learning.corpus import read_corpus
from streamproc.learning.topics.mixed import mixed_posts
from streamproc.learning.topics.space import place_posts
from streamproc.senses.model import Model
from tests.learning.made_up import everyday_words, posts


def test_a_group_of_chatter_is_mixed_and_one_with_a_subject_is_not():
    chatter = posts("chatter", 120, words=" ".join(everyday_words(300, 3000)))
    corpus = read_corpus(Model("jaguar"), posts("car", 100) + posts("car", 4, seed=1) + chatter)
    space, ids = place_posts(corpus), np.array([post.id[:5] for post in corpus.posts])
    group, no_posts = (ids != "car-0").astype(int), np.zeros(len(ids), bool)

    is_mixed = mixed_posts(space, group, no_posts)
    assert np.array_equal(is_mixed, group == 1)
