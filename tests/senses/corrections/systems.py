"""Senses to correct, and what else happens to them meanwhile."""

import pickle
from functools import cache

from streamproc import Senses
from streamproc.learning.refit import refit
from streamproc.posts.record import Deletion
from streamproc.senses.events import next_version
from streamproc.store.ledger.ledger import Entry, Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.samples.candidates import Candidates
from tests.learning.made_up import mixed, posts

POSTS = mixed(car=70, cat=60, team=50)
UNSEEN = mixed(7, car=30, cat=30, team=30)


@cache
def learnt():
    return Senses.learn(POSTS, ["jaguar"])


def copy(senses):
    return pickle.loads(pickle.dumps(senses))


def sense_of(senses, meaning):
    (sense,) = {label.sense for label in senses.label(posts(meaning, 5, seed=99))}
    return sense


def labels_of(senses):
    return [(x.sense, x.name, x.confidence) for x in senses.label([*POSTS, *UNSEEN])]


def learn_from(senses, more):
    """What the learner does when more posts have come."""
    repository = senses.repository
    old = repository.model("jaguar")
    new = refit(old, [*repository.sample("jaguar"), *more], repository.settings())
    assert new.fitted_at > old.fitted_at
    assert repository.publish(*next_version(old, new), more)


def delete(senses, post):
    if senses.repository.is_live:
        database, deletions = senses.repository.database, [Deletion(post.id)]
        Candidates(senses.repository, 100).erase(deletions)
        ledger = Ledger(database)
        ledger.stage("batch", Entry({}, additions=[RememberedPosts(database).addition(deletions)]))
        assert ledger.apply("batch")
    else:
        senses.repository.erase([Deletion(post.id)])


def texts_kept(senses):
    return {post.text for post in senses.repository.sample("jaguar")}
