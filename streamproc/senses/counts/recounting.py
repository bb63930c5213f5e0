"""Lets a saved model's label counts follow its corrections, though the labelled file is gone.

An even draw of the labels is kept. Each sense's count moves as its drawn posts do, which is exact
for a term with no more posts than the draw holds.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from streamproc.posts.record import Post
from streamproc.senses.excerpts import LONGEST_TEXT, excerpts
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.model import Model
from streamproc.senses.summary import UNSURE

MOST_DRAWN = 4_000


class DrawnLabel(NamedTuple):
    post: Post
    sense: str


class Draw:
    """Every label of each term at first, then every second, every fourth and so on."""

    def __init__(self) -> None:
        self.by_term: dict[str, list[DrawnLabel]] = {}
        self._seen, self._steps = Counter[str](), dict[str, int]()

    def add(self, matches: Matches, labels: Sequence[Label]) -> None:
        for row, label in enumerate(labels):
            term, seen = label.term, self._seen[label.term]
            self._seen[term] = seen + 1
            if seen % self._steps.setdefault(term, 1) == 0:
                drawn = self.by_term.setdefault(term, [])
                post = matches.row_posts[row]
                if len(post.whole_text) > LONGEST_TEXT:
                    (post,) = excerpts(matches, [row])
                bare = Post(
                    post.id,
                    post.text,
                    post.author,
                    post.time,
                    author_id=post.author_id,
                    attached=post.attached,
                )
                drawn.append(DrawnLabel(bare, label.sense or UNSURE))
                if len(drawn) > MOST_DRAWN:
                    del drawn[1::2]
                    self._steps[term] *= 2


def drawn_from(model: Model, sample: Sequence[Post], unsure_below: float) -> list[DrawnLabel]:
    """Stands in where the counts came without a draw."""
    return list(map(DrawnLabel, sample, _senses(model, sample, unsure_below)))


def recounted(
    counts: Mapping[str, int], drawn: Sequence[DrawnLabel], model: Model, unsure_below: float
) -> dict[str, int]:
    """The counts that this model would have given. Their sum stays the same."""
    moves: dict[str, Counter[str]] = {}
    now = _senses(model, [each.post for each in drawn], unsure_below)
    for each, sense in zip(drawn, now, strict=True):
        moves.setdefault(each.sense, Counter())[sense] += 1
    result = Counter[str]()
    for sense, count in counts.items():
        went = moves.get(sense, Counter([sense]))
        bounds = [round(count * part / went.total()) for part in accumulate([0, *went.values()])]
        result.update(
            {to: end - start for to, (start, end) in zip(went, pairwise(bounds), strict=True)}
        )
    return dict(+result)


def _senses(model: Model, posts: Sequence[Post], unsure_below: float) -> list[str]:
    senses = [UNSURE] * len(posts)
    if posts:
        labeller = Labeller([model], unsure_below)
        labelling = labeller.label_matches(labeller.matcher.match(posts))
        for at, label in zip(labelling.matches.post.tolist(), labelling.labels, strict=True):
            senses[at] = label.sense or UNSURE
    return senses
