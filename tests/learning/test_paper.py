import numpy as np

from streamproc.learning.corpus import read_corpus
from streamproc.learning.topics.graph import cnm
from streamproc.learning.topics.keywords import modified_tf_idf, tf_idf
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.model import Model
from tests.learning.made_up import WORDS, fit, label, mixed, senses_of


def test_modified_tf_idf_finds_a_minority_meaning_that_plain_tf_idf_misses():
    corpus = read_corpus(Model("jaguar"), mixed(car=400, team=400, cat=12))
    cat = set(WORDS["cat"].split())
    assert not cat & set(corpus.spell(tf_idf(corpus, 40)))
    assert cat & set(corpus.spell(modified_tf_idf(corpus, 40, per_round=2, removed_per_round=2)))


def test_cnm_drops_isolated_keywords_and_small_clusters():
    weights = np.zeros((8, 8), np.float32)
    weights[:4, :4] = weights[4:7, 4:7] = 1
    assert cnm(weights, smallest=3).tolist() == [0, 0, 0, 0, 1, 1, 1, -1]
    assert cnm(weights, smallest=4).tolist() == [0, 0, 0, 0, -1, -1, -1, -1]


def test_a_post_with_conflicting_keywords_or_none_is_unsure():
    model = fit(mixed(car=100, cat=100), method="paper")
    assert len(set(senses_of(model, "car", "cat"))) == 2
    assert label(model, "jaguar engine in the jungle").status == "unsure"
    assert label(model, "jaguar carburettor").status == "unsure"


def test_ids_last_across_refits():
    first = fit(mixed(car=100, cat=60), method="paper")
    second = fit(mixed(1, car=60, cat=100, team=200), first, method="paper")
    *old, new = senses_of(second, "car", "cat", "team")
    assert old == senses_of(first, "car", "cat")
    assert new == "jaguar-3"


def test_the_pair_counts_of_a_longer_stream_outweigh_the_sample():
    car, cat = WORDS["car"].split(), WORDS["cat"].split()
    halves = sorted(car[:10] + cat[:10]), sorted(car[10:] + cat[10:])
    counts = KeywordCounts(
        dict.fromkeys(car + cat, 1000),
        {(one, other): 200 for half in halves for one in half for other in half if one < other},
        dict.fromkeys(car + cat, 10_000),
    )
    graph = fit(mixed(car=100, cat=100), counts=counts, method="paper").graph
    topic = dict(zip(graph.keywords, graph.topics, strict=True))
    assert topic[car[0]] == topic[cat[0]] != topic[car[-1]]
