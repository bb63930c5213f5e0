"""An audit's steps in one place: pool, draw, judge and keep."""

from collections.abc import Iterable, Mapping, Sequence

from streamproc.audit import stored
from streamproc.audit.draw import Draw, audited_sense, conclude, draw
from streamproc.audit.judging import judged_by, name_of
from streamproc.audit.pool import Pool, Side, pool_of
from streamproc.audit.record import Audit
from streamproc.posts.record import Batch, Post
from streamproc.senses.corrections.record import By
from streamproc.senses.model import Model
from streamproc.senses.repository import Repository
from streamproc.senses.teacher import Teacher


class Auditor:
    """For the sense with this id or name, by default the described one."""

    def __init__(self, repository: Repository, model: Model, sense: str | None, seed: int) -> None:
        self._repository, self.model, self.seed = repository, model, seed % 2**63
        self.sense = audited_sense(model, sense)

    def pool(self, batches: Iterable[Batch], unsure_below: float) -> Pool:
        return pool_of(batches, self.model, self.sense, unsure_below, self.seed)

    def draw(self, pool: Pool, questions: int) -> tuple[Draw, list[Post]]:
        pool = pool._replace(feed=self._not_deleted(pool.feed), rest=self._not_deleted(pool.rest))
        return draw(self.model, self.sense, pool, questions, self.seed)

    def ask(self, judge: Teacher, pool: Pool, questions: int) -> Audit:
        """Blocks while the judge answers."""
        drawn, posts = self.draw(pool, questions)
        answers = judged_by(judge, self.model, drawn, posts)
        return finish(self._repository, drawn, answers, posts, name_of(judge), "teacher")

    def _not_deleted(self, side: Side) -> Side:
        """A file may be older than a deletion, and a deleted post is shown to no one."""
        if not (deleted := self._repository.deleted(side.posts)):
            return side
        posts = [post for post in side.posts if post.id not in deleted]
        return Side(round(side.size * len(posts) / len(side.posts)), posts)


def finish(
    repository: Repository,
    drawn: Draw,
    answers: Mapping[str, bool],
    posts: Sequence[Post],
    judge: str,
    by: By = "user",
) -> Audit:
    """Makes an audit of the answers, and keeps it as the sense's latest."""
    return stored.keep_audit(repository, conclude(drawn, answers, posts, judge, by), drawn)
