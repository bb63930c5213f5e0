"""The calls of an audit: one draws the posts, and one takes their answers."""

import secrets
import time
from typing import Annotated, ClassVar

from msgspec import Meta

from streamproc.archive.auditing import archived_pool
from streamproc.archive.search import Query
from streamproc.audit.auditor import Auditor, finish
from streamproc.audit.stored import keep_draw, kept_draw
from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.labelling.matches import spellings
from streamproc.store.monitoring.audits import read_watched
from streamproc.web.calls.call import Call, PeriodCall, Process
from streamproc.web.highlights import highlights
from streamproc.web.live import Live


class Draw(PeriodCall):
    process: ClassVar[Process] = "learning"

    term: str
    sense: str | None = None
    questions: Annotated[int, Meta(ge=1, le=1_000)] = 100

    def answer(self, live: Live) -> object:
        model, repository = live.senses.model(self.term), live.senses.repository
        if not live.past.archive:
            raise StreamprocError(
                "An audit draws from the archive, and this dashboard has none. "
                "`streamproc audit` can draw from a file."
            )
        archive = live.past.posts(model)
        if (status := live.past.status(model)) and status.waiting:
            raise StreamprocError("The archive is still following a correction. Try again shortly.")
        auditor = Auditor(repository, model, self.sense, secrets.randbits(32))
        query = Query(model.term).during(live.past.settled(model.term, self.period()))
        drawn, posts = auditor.draw(archived_pool(archive, query, auditor), self.questions)
        marks = highlights([post.whole_text for post in posts], [spellings(model)] * len(posts))
        return {
            "key": keep_draw(repository, drawn),
            "sense": drawn.sense,
            "name": drawn.name,
            "meaning": drawn.meaning,
            "posts": posts,
            "marks": {post.id: own for post, own in zip(posts, marks, strict=True)},
        }


class Audit(Call):
    """`answers` says, by post id, whether the post has the meaning."""

    process: ClassVar[Process] = "learning"

    term: str
    key: str
    answers: dict[str, bool]
    judge: Annotated[str, Meta(min_length=1, max_length=100)] = "one person"

    def answer(self, live: Live) -> object:
        repository = live.senses.repository
        drawn = kept_draw(repository, live.senses.model(self.term).term, self.key)
        # The caller has the texts.
        posts = [Post(post, "") for post, _ in drawn.drawn]
        audit = finish(repository, drawn, self.answers, posts, self.judge)
        return {"audit": audit}


class Watched(Call):
    term: str

    def answer(self, live: Live) -> object:
        term = live.senses.model(self.term).term
        return {"feeds": read_watched(live.database, [term], time.time())[term]}
