"""Labels a screened batch a part at a time, and sums up what the ledger is to count."""

import time
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from streamproc.pipeline.transport import Delivery
from streamproc.pipeline.worker.screening import Screened, rows_of
from streamproc.senses.labelling.counts import BatchCounter, Tally
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.labeller import Labeller


@dataclass(frozen=True, slots=True)
class Tallied:
    """`labels` has one for each row of the batch's matches."""

    labels: list[Label]
    tallies: list[Tally]
    totals: dict[str, int]


def label_and_tally(
    delivery: Delivery, screened: Screened, labeller: Labeller, counter: BatchCounter
) -> Tallied:
    """A recount counts the labels that went out, whatever the terms and models are now."""
    published, posts, now = delivery.published, screened.matches.posts, time.time()
    labels: list[Label] = []
    tallies, is_counted = [], np.zeros(len(posts), bool)
    for matches in screened.parts:
        labelling = labeller.label_matches(matches)
        labels += labelling.labels
        if published:
            went_out = np.array(published.restore(labelling.labels), bool)
            own = list(compress(labelling.labels, went_out))
            labelling = replace(labelling, labels=own, matches=rows_of(matches, went_out))
        tallies.append(counter.tally(labelling, labeller.models, now))
        is_counted[labelling.matches.post] = True
    if published and (others := published.others(delivery.batch.posts, labels)):
        labelling = replace(labelling, labels=others, matches=rows_of(screened.matches, slice(0)))
        tallies.append(counter.tally(labelling, labeller.models, now))
        ids = {label.id for label in others}
        is_counted |= [post.id in ids for post in posts]
    totals = {
        "posts": len(delivery.batch.posts) - len(screened.refused),
        "unmatched": len(posts) - int(is_counted.sum()),
        "suppressed": screened.suppressed,
        "labels": sum(sum(own.values()) for tally in tallies for own in tally.senses.values()),
        "deletions": len(delivery.batch.deletions),
        "dead_letters": len(delivery.dead_letters) + len(screened.refused),
    }
    return Tallied(labels, tallies, totals)
