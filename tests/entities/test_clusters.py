from itertools import accumulate, combinations, pairwise, product

from hypothesis import given
from hypothesis import strategies as st

from streamproc.entities.linking.clusters import fewest_clusters


@st.composite
def posts(draw):
    """Each mention's candidates, and which two candidates are related."""
    sizes = draw(st.lists(st.integers(1, 4), min_size=2, max_size=6))
    mentions = [range(*ends) for ends in pairwise([0, *accumulate(sizes)])]
    pairs = [pair for one, other in combinations(mentions, 2) for pair in product(one, other)]
    return mentions, draw(st.sets(st.sampled_from(pairs), max_size=14))


def clusters_of(choice, pairs):
    clusters = {candidate: {candidate} for candidate in choice}
    for one, other in pairs:
        if one in clusters and other in clusters:
            merged = clusters[one] | clusters[other]
            clusters |= dict.fromkeys(merged, merged)
    return sorted(map(sorted, set(map(frozenset, clusters.values()))))


def search(mentions, pairs, **options):
    related = [0] * mentions[-1].stop
    for one, other in pairs:
        related[one] |= 1 << other
        related[other] |= 1 << one
    return fewest_clusters(list(map(len, mentions)), related, **options)


@given(posts())
def test_the_search_makes_the_same_choice_as_trying_every_permutation(post):
    mentions, pairs = post
    first_best = min((clusters_of(choice, pairs) for choice in product(*mentions)), key=len)
    assert search(mentions, pairs) == first_best


@given(posts(), st.integers(0, 8))
def test_past_its_budget_it_still_chooses_one_candidate_a_mention(post, budget):
    mentions, pairs = post
    clusters = search(mentions, pairs, budget=budget)
    choice = sorted(candidate for cluster in clusters for candidate in cluster)
    assert all(candidate in own for candidate, own in zip(choice, mentions, strict=True))
    assert clusters == clusters_of(choice, pairs)


def test_the_search_finds_what_the_greedy_choice_misses():
    mentions, pairs = [range(2), range(2, 4), range(4, 5)], {(0, 2), (1, 3), (3, 4)}
    assert search(mentions, pairs, budget=0) == [[0, 2], [4]]
    assert search(mentions, pairs) == [[1, 3, 4]]


def test_a_post_with_too_many_permutations_to_try_is_clustered():
    mentions = [range(start, start + 20) for start in range(0, 600, 20)]
    chain = {(one[-1], other[-1]) for one, other in pairwise(mentions)}
    assert search(mentions, chain) == [[own[-1] for own in mentions]]
