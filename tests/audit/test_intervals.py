import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from streamproc.audit import intervals
from streamproc.audit.intervals import Estimate, Stratum, figures, proportion
from streamproc.audit.strata import stratify
from tests.audit.simulated import CASES, Feed


@pytest.mark.parametrize("case", CASES)
def test_intervals_hold_the_truth(case, monkeypatch):
    monkeypatch.setattr(intervals, "_DRAWS", 500)
    feed, how = CASES[case]
    covered, _ = Feed.made(**feed).coverage(100, **how)
    assert covered >= 0.9  # 0.95, less what chance can take from so few audits


def test_a_perfect_feed_gets_a_narrow_interval_that_ends_at_one():
    precision, recall, _ = Feed.made(2000, perfect=True).audit(np.random.default_rng(0))
    assert precision.value == precision.high == recall.value == recall.high == 1
    assert 0.9 < precision.low < 1


def test_judging_every_post_gives_the_exact_figures():
    feed = Feed.made(80)
    for estimate, true in zip(feed.audit(np.random.default_rng(0)), feed.truth(), strict=True):
        assert estimate.low == estimate.high == pytest.approx(true)


def test_nothing_is_known_of_an_empty_feeds_precision():
    assert figures([Stratum(False, 500, 50, 10)]).precision == Estimate(0, 0, 1)


def test_one_proportion_gets_jeffreys_interval():
    estimate = proportion(17, 20)
    expected = beta.ppf([0.025, 0.975], 17.5, 3.5)
    assert [estimate.low, estimate.high] == pytest.approx(expected, abs=0.01)


likelihoods = st.lists(st.floats(0, 1), min_size=1, max_size=60).map(np.array)


@given(likelihoods, likelihoods, st.integers(1, 150), st.sampled_from([1, 1000]))
def test_a_draw_has_as_many_different_posts_as_asked_for(feed, rest, questions, scale):
    sides = [(True, len(feed) * scale, feed), (False, len(rest), rest)]
    strata = stratify(sides, questions, np.random.default_rng(0))
    drawn = [(stratum.in_feed, row) for stratum, rows in strata for row in rows.tolist()]
    assert len(drawn) == len(set(drawn)) == min(questions, len(feed) + len(rest))
    assert sum(each.posts for each, _ in strata) == pytest.approx(len(feed) * scale + len(rest))
