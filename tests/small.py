"""A model small enough to work out by hand, for tests of everything but the learner."""

import numpy as np
from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import edited
from streamproc.senses.events import changes
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Graph, Model, Sense, Topic
from streamproc.text.keys import keys_of

KEYWORDS = [
    ["engine", "wheels", "diesel"],
    ["dealer", "lease", "price"],
    ["jungle", "prey", "spots"],
    ["coach", "season", "touchdown"],
]
SENSES = ["jaguar-1", "jaguar-1", "jaguar-2", "jaguar-3"]


def jaguar(**changes):
    """Two car topics in one sense, a cat and a team. A topic's first keyword weighs most."""
    words = [word for each in KEYWORDS for word in each]
    model = Model(
        "jaguar",
        version=1,
        fitted_at=1.0,
        senses=[Sense(each, KEYWORDS[SENSES.index(each)][0]) for each in dict.fromkeys(SENSES)],
        topics=[
            Topic(f"jaguar-t{at + 1}", sense, KEYWORDS[at], 0.4 - at / 10, [])
            for at, sense in enumerate(SENSES)
        ],
        graph=Graph(words, [at // 3 for at in range(12)]),
        features=keys_of(words),
        weights=np.kron(np.eye(4), [[6], [5], [4]]).astype(np.float16),
        bias=[0.0] * 4,
        senses_made=3,
        topics_made=4,
    )
    return replace(model, **changes)


def label_of(model, text, author=None, **how):
    (label,) = Labeller([model], **how).label([Post("1", text, author)])
    return label


def grouping(model):
    return {topic.id[7:]: topic.sense for topic in model.topics}


def after(*edits):
    return edited(jaguar(), edits)


def events(old, new):
    return [(each.event, each.sense, each.parent or each.into) for each in changes(old, new)]
