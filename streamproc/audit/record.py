"""An audit's result."""

from dataclasses import dataclass, field

from streamproc.audit.intervals import Estimate
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer
from streamproc.senses.corrections.record import OTHER, By


@dataclass(frozen=True)
class Audit:
    """How good one sense's feed is. `count` is the true number of posts with that meaning, and
    `share` is their part of `posts`.

    `posts` hold the term, and `feed` of them have the sense's label. Neither counts the posts that
    were `left_out` because they have taught the model. Of those drawn, `judged` got an answer and
    `skipped` did not. `since` and `until` are the times of the first post and the last, and `model`
    is the version that gave the latest labels. It is `outdated` once the term has been corrected.

    The judged posts come only with a fresh audit, since a stored one keeps no text: `wrong` got
    into the feed wrongly, `missed` belong in it, and the rest were `rightly_in` or `rightly_out`.
    """

    term: str
    sense: str
    name: str
    precision: Estimate
    recall: Estimate
    share: Estimate
    count: Estimate
    posts: int
    feed: int
    left_out: int
    judged: int
    skipped: int
    judge: str
    by: By
    since: str | None
    until: str | None
    model: int
    time: str
    summary: str
    outdated: bool = False
    wrong: list[Post] = field(default_factory=list, compare=False, repr=False)
    missed: list[Post] = field(default_factory=list, compare=False, repr=False)
    rightly_in: list[Post] = field(default_factory=list, compare=False, repr=False)
    rightly_out: list[Post] = field(default_factory=list, compare=False, repr=False)

    def answers(self) -> list[Answer]:
        """The judge's answers as edits. Once they have taught, the audit is outdated."""
        wanted = [Answer(post, self.sense, self.by) for post in (*self.missed, *self.rightly_in)]
        return wanted + [Answer(post, OTHER, self.by) for post in (*self.wrong, *self.rightly_out)]
