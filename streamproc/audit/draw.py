"""Draws the posts to be judged, and turns their answers into an audit."""

import time
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np
from msgspec import Struct

from streamproc.audit.intervals import Estimate, Numbers, Stratum, figures
from streamproc.audit.pool import Pool, blind
from streamproc.audit.record import Audit
from streamproc.audit.strata import stratify
from streamproc.audit.summary import summary_of
from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.corrections.effect import handles
from streamproc.senses.corrections.record import By, Correction
from streamproc.senses.corrections.senses import existing
from streamproc.senses.counts.periods import iso_time
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.senses.wanted import wanted_sense

MOST_QUESTIONS = 5_000
_KEYWORDS = 8
_NO_LABEL_CHANGES = {"route", "frozen", "name"}


class Draw(Struct, frozen=True):
    """All that is needed to make an audit of the answers, whenever they come. It holds no text.

    `drawn` has each post's id and the place of its stratum, in a random order. `meaning` is what
    the judge is told of the sense, and `corrections` is the model's `corrections_stamp`.
    """

    term: str
    sense: str
    name: str
    meaning: str
    strata: list[Stratum]
    drawn: list[tuple[str, int]]
    left_out: int
    since: str | None
    until: str | None
    models: tuple[int, int]
    corrections: int

    def question(self) -> str:
        return f'Does "{self.term}" here mean {self.name} ({self.meaning})?'


def audited_sense(model: Model, sense: str | None) -> str:
    """The id of the sense with this id or name, by default of the described one."""
    found = wanted_sense(model) if sense is None else existing(model, sense)
    if not (found and found.id):
        known = ", ".join(handles(model)[each.id] for each in model.senses) or "none yet"
        raise StreamprocError(f"Say which sense of {model.term} to audit. It has: {known}.")
    return found.id


def standing_corrections(model: Model) -> list[Correction]:
    """Those that can change a label and have not been undone."""
    return [
        entry
        for entry in model.corrections.history
        if not entry.undone
        and (entry.fits or {f.kind for f in (*entry.added, *entry.removed)} - _NO_LABEL_CHANGES)
    ]


def corrections_stamp(model: Model) -> int:
    """Changes with each such correction, and changes back if that is undone."""
    standing = [(entry.number, entry.time) for entry in standing_corrections(model)]
    return zlib.crc32(msgspec.json.encode(standing))


def draw(
    model: Model, sense: str, pool: Pool, questions: int, seed: int
) -> tuple[Draw, list[Post]]:
    """`sense` is an id. The posts come in the order of `Draw.drawn`, which tells nothing of their
    labels, and in which any first part of them is a random sample too."""
    if not 0 < questions <= MOST_QUESTIONS:
        raise StreamprocError(f"An audit asks from 1 to {MOST_QUESTIONS:,} questions.")
    sides = {in_feed: x for in_feed, x in ((True, pool.feed), (False, pool.rest)) if x.posts}
    if not sides:
        but = ", apart from those that have taught the model" if pool.left_out else ""
        raise StreamprocError(f"There is nothing to audit: no post holds {model.term!r}{but}.")
    # A correction may have been made for the last draw's posts, so it leads to another draw.
    random = np.random.default_rng([seed, len(model.corrections.history)])
    scored = [(key, x.size, _likelihoods(model, sense, x.posts)) for key, x in sides.items()]
    strata = stratify(scored, questions, random)
    drawn = [
        (blind(sides[stratum.in_feed].posts[row]), place)
        for place, (stratum, rows) in enumerate(strata)
        for row in rows.tolist()
    ]
    drawn = [drawn[at] for at in random.permutation(len(drawn))]
    return Draw(
        model.term,
        sense,
        next(each.name for each in model.senses if each.id == sense),
        meaning_of(model, sense),
        [stratum for stratum, _ in strata],
        [(post.id, place) for post, place in drawn],
        pool.left_out,
        pool.since,
        pool.until,
        pool.models,
        corrections_stamp(model),
    ), [post for post, _ in drawn]


def conclude(
    drawn: Draw, answers: Mapping[str, bool], posts: Sequence[Post], judge: str, by: By
) -> Audit:
    """`answers` says, by id, whether a post has the meaning. `posts` give the examples' texts."""
    places = {post: place for post, place in drawn.drawn if post in answers}
    if not places:
        raise StreamprocError("No post was judged, so there is nothing to report.")
    judged, wanted = Counter(places.values()), Counter(places[p] for p in places if answers[p])
    strata = [
        msgspec.structs.replace(each, judged=judged[place], wanted=wanted[place])
        for place, each in enumerate(drawn.strata)
    ]
    for in_feed, side in ((True, "in"), (False, "outside")):
        own = [each.judged for each in strata if each.in_feed == in_feed]
        if own and not any(own):
            raise StreamprocError(f"No post {side} the feed was judged: it takes more answers.")

    def examples(in_feed: bool, is_wanted: bool) -> list[Post]:
        own = (post for post in posts if post.id in places and answers[post.id] == is_wanted)
        return [post for post in own if strata[places[post.id]].in_feed == in_feed]

    precision, recall, share = figures(strata)
    total = round(sum(each.posts for each in strata))
    audit = Audit(
        *(drawn.term, drawn.sense, drawn.name, precision, recall, share),
        count=Estimate(*(round(part * total) for part in (share.value, share.low, share.high))),
        posts=total,
        feed=round(sum(each.posts for each in strata if each.in_feed)),
        left_out=drawn.left_out,
        judged=len(places),
        skipped=len(drawn.drawn) - len(places),
        judge=judge,
        by=by,
        since=drawn.since,
        until=drawn.until,
        model=drawn.models[1],
        time=iso_time(time.time()),
        summary="",
        wrong=examples(True, False),
        missed=examples(False, True),
        rightly_in=examples(True, True),
        rightly_out=examples(False, False),
    )
    return replace(audit, summary=summary_of(audit, drawn.models[0]))


def meaning_of(model: Model, sense: str) -> str:
    """The sense's description, or else its keywords."""
    words = [word for topic in model.topics if topic.sense == sense for word in topic.keywords[:4]]
    about = ", ".join(list(dict.fromkeys(words))[:_KEYWORDS])
    return existing(model, sense).description or (about and f"as in posts about {about}")


def _likelihoods(model: Model, sense: str, posts: Sequence[Post]) -> Numbers:
    """A half, where the model knows none of a post's words."""
    labeller, found = Labeller([model]), np.full(len(posts), 0.5)
    labelling = labeller.label_matches(labeller.matcher.match(posts))
    known = [each.get(sense, 0) if each else 0.5 for each in labeller.likelihoods(labelling)]
    found[labelling.matches.post] = known
    return found.clip(0, 1)
