"""Asks the teacher about a live system's terms, on a thread of the learner's process.

Nothing waits for it: its answers are published as any correction is, whenever they come.
"""

import logging
import threading
import time
from collections.abc import Mapping, Sequence

from redis import RedisError

from streamproc.learning.editor import Editor
from streamproc.learning.teaching.teacher import BATCH, Consultation
from streamproc.learning.teaching.trust import PROOF
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, Edit, Name
from streamproc.senses.settings import MIN_POSTS
from streamproc.senses.teacher import TeacherError, Usage
from streamproc.services.teacher import TeacherOptions
from streamproc.store.database import Database
from streamproc.store.locks import hold
from streamproc.store.models.repository import RedisRepository
from streamproc.store.models.teacher import Budget

log = logging.getLogger("streamproc.teacher")

# The first questions are spread out, so that they are not all about a term's first few posts.
POSTS_PER_QUESTION = MIN_POSTS // BATCH
_IDLE_SECONDS = 1


def start_teacher(database: Database, options: TeacherOptions | None) -> None:
    if options:
        threading.Thread(target=LiveTeacher(database, options).run, daemon=True).start()


class LiveTeacher:
    """Any number of them share the terms out by locks, and one budget for each term."""

    def __init__(self, database: Database, options: TeacherOptions) -> None:
        self._database, self._options = database, options
        self._repository, self._client = RedisRepository(database), options.client()
        self._seen: dict[str, int] = {}

    def run(self) -> None:
        while True:
            try:
                self.ask_about_all()
            except RedisError:
                pass  # the worker says what is wrong
            except Exception:
                log.exception("A round of questions failed")
            time.sleep(_IDLE_SECONDS)

    def ask_about_all(self) -> None:
        """Looks at each term that has a new model. Blocks while the teacher answers."""
        for term, version in self._repository.tracked().items():
            if self._seen.get(term) == version or time.monotonic() < self._client.paused_until:
                continue
            with hold(self._database, self._database.key_of("teaching", term), False) as token:
                if token and self._database.verification():
                    self._seen[term] = version
                    self._ask_about(term)

    def _ask_about(self, term: str) -> None:
        questions = self._options.questions
        budget = Budget(self._database, term, questions)
        evidence, is_ignored = budget.trust(self._options.model)
        if is_ignored or not budget.left()[0]:
            return
        model = self._repository.model(term)
        budget = Budget(self._database, term, questions, len(model.corrections.teacher_answers))
        left, spent = budget.left()
        count = min(left, model.sample_size // POSTS_PER_QUESTION - spent)
        if spent >= questions:
            count = left
        if not left or count < min(left, BATCH) or model.corrections.frozen:
            return

        # Even a teacher that has proved sound is checked a little each time.
        sample, evidence = self._repository.sample(term), min(evidence, PROOF * 3 / 4)
        consultation = Consultation(model, sample, budget.asked(), evidence)
        if spent >= questions:
            consultation.keep_to_new_topics()
        consultation.ask(lambda *question: self._paid(budget, *question), count, count == left)
        budget.judge(self._options.model, consultation.evidence, consultation.is_random)
        if edits := self._still_valid(term, consultation.edits()):
            Editor(self._repository, term).correct(edits)
            answers = sum(isinstance(edit, Answer) for edit in edits)
            log.info("%s: learnt from %d answers of the teacher", term, answers)

    def _paid(
        self, budget: Budget, term: str, meanings: Mapping[str, str], posts: Sequence[Post]
    ) -> list[str | None]:
        """Pays first, so that no crash can make the spending pass its cap."""
        ids = [post.id for post in posts]
        if not (paid := budget.take(ids)):
            raise TeacherError("The teacher's questions are used up")
        self._client.usage = Usage()
        try:
            return self._client(term, meanings, posts[:paid]) + [None] * (len(posts) - paid)
        except TeacherError as error:
            self._seen.pop(term)
            if error.is_free:
                budget.refund(ids[:paid])
            raise
        finally:
            budget.report(self._client.usage)

    def _still_valid(self, term: str, edits: list[Edit]) -> list[Edit]:
        """Posts are deleted, senses retire and terms are removed while the teacher thinks."""
        if term not in self._repository.tracked():
            return []
        ids = [edit.post.id for edit in edits if isinstance(edit, Answer)]
        texts = {post.id: post.text for post in self._repository.posts(term, ids).values()}
        senses = {sense.id for sense in self._repository.model(term).senses}
        return [
            edit
            for edit in edits
            if not (isinstance(edit, Answer) and texts.get(edit.post.id) != edit.post.text)
            and not (isinstance(edit, Name) and edit.sense not in senses)
        ]
