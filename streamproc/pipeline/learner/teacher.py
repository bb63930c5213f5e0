"""Asks the teacher about a live system's terms, on a thread of the learner's process.

No label waits for it: each reply is published as any correction is, when it comes.
"""

import atexit
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

from redis import RedisError

from streamproc.audit.judging import named_senses
from streamproc.errors import StreamprocError
from streamproc.learning.editor import Editor
from streamproc.learning.teaching.teacher import Consultation
from streamproc.pipeline.learner.auditing import REFRESH_SECONDS, Watcher
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, Edit, Name
from streamproc.senses.corrections.record import checksum
from streamproc.senses.model import Model
from streamproc.senses.settings import MIN_POSTS
from streamproc.senses.teacher import BATCH, TeacherError, Usage
from streamproc.services.teacher import TeacherOptions
from streamproc.store.database import Database
from streamproc.store.locks import teaching
from streamproc.store.models.repository import RedisRepository
from streamproc.store.models.teacher import Budget, daily_questions
from streamproc.store.setup import read_setup

log = logging.getLogger("streamproc.teacher")

# The first questions are spread out, so that they are not all about a term's first few posts.
POSTS_PER_QUESTION = MIN_POSTS // BATCH
_IDLE_SECONDS = 1
_STOP_SECONDS = 4  # for a reply on its way, before the worker would kill this process


def start_teacher(database: Database, options: TeacherOptions | None) -> None:
    """Teaches and watches until the process ends."""
    if options:
        teacher = LiveTeacher(database, options)
        thread = threading.Thread(target=teacher.run, daemon=True)
        thread.start()
        atexit.register(_stop, teacher, thread)


def finish_teaching(
    database: Database, options: TeacherOptions | None, interrupted: threading.Event
) -> None:
    """For the end of the input. Blocks until no question is left that could be asked now, the
    teacher is unavailable, or `interrupted` is set."""
    if options:
        teacher = LiveTeacher(database, options)
        thread = threading.Thread(target=teacher.attempt, args=[True], daemon=True)
        thread.start()
        while thread.is_alive() and not interrupted.is_set():
            thread.join(0.1)
        _stop(teacher, thread)


def _stop(teacher: "LiveTeacher", thread: threading.Thread) -> None:
    teacher.stopping.set()
    thread.join(_STOP_SECONDS)


class LiveTeacher:
    """Any number of them share the terms out by locks, and one budget for each term."""

    def __init__(self, database: Database, options: TeacherOptions) -> None:
        self._database, self._options = database, options
        self._repository, self._client = RedisRepository(database), options.client()
        self.stopping = threading.Event()
        self._seen: dict[str, int] = {}
        self._failed: dict[str, set[str]] = defaultdict(set)
        self._watch_at: dict[str, float] = {}

    def run(self) -> None:
        while not self.stopping.is_set():
            self.attempt()
            self.stopping.wait(_IDLE_SECONDS)

    def attempt(self, wait: bool = False) -> None:
        try:
            self.ask_about_all(wait)
            self.watch_all(time.time())
        except RedisError:
            self._seen.clear()  # the worker says what is wrong
        except Exception:
            log.exception("A round of questions failed")

    def ask_about_all(self, wait: bool = False) -> None:
        """Looks at each term that has a new model. Blocks while the teacher answers, and with
        `wait` also while it answers another learner."""
        for term, version in self._repository.tracked().items():
            if self._seen.get(term) == version or not self._can_ask():
                continue
            with teaching(self._database, term, wait) as token:
                if token and self._database.verification():
                    self._seen[term] = version
                    self._teach(term)

    def watch_all(self, now: float) -> None:
        """Brings the figures of each term's named senses up to date, if it is time to."""
        tracked = self._repository.tracked()
        if not (terms := [term for term in tracked if self._watch_at.get(term, 0) <= now]):
            return
        _, daily = daily_questions(self._options.questions)
        unsure_below = read_setup(self._database).unsure_below
        watcher = Watcher(self._repository, self._options.model, daily, unsure_below)
        for term in terms:
            with teaching(self._database, term, False) as token:
                if token and self._database.verification():
                    self._watch_at[term] = now + REFRESH_SECONDS  # in case it raises
                    self._watch_at[term] = watcher.attend(term, now, self._judge)

    def _judge(self, term: str, meanings: Mapping[str, str], post: Post) -> str | None:
        if not self._can_ask():
            raise TeacherError("The teacher is resting", is_free=True)
        budget = Budget(self._database, term, self._options.questions)
        [reply] = self._replies(budget, term, meanings, [post])
        budget.count_watched()
        return reply

    def _can_ask(self) -> bool:
        return not self.stopping.is_set() and time.monotonic() >= self._client.paused_until

    def _teach(self, term: str) -> None:
        while self._repository.is_tracked(term):
            model = self._repository.model(term)
            answered = len(model.corrections.teacher_answers)
            is_watched = bool(named_senses(model))
            budget = Budget(self._database, term, self._options.questions, answered, is_watched)
            if budget.kept_reply():
                self._learn(model, budget)
            elif not self._can_ask():
                del self._seen[term]
                return
            elif not self._ask(model, budget):
                return

    def _ask(self, model: Model, budget: Budget) -> bool:
        """Makes one request, and keeps its reply. False if there was nothing to ask."""
        term, (left, spent) = model.term, budget.left()
        is_first = spent < self._options.questions
        count = min(left, model.sample_size // POSTS_PER_QUESTION - spent) if is_first else left
        if not left or count < min(left, BATCH) or model.corrections.frozen:
            return False
        skip = budget.asked() | self._failed[term]
        consultation = Consultation(model, self._repository.sample(term), skip)
        if not is_first:
            consultation.keep_to_new_topics()
        if not (posts := consultation.next_posts(min(count, BATCH))):
            return False
        # Pays first, so that no crash can make the spending pass its cap.
        posts = posts[: budget.take([post.id for post in posts])]
        try:
            replies = self._replies(budget, term, consultation.meanings(), posts) if posts else []
        except TeacherError as error:
            budget.refund([post.id for post in posts])
            if not error.is_free:
                self._failed[term].update(post.id for post in posts)
        else:
            pairs = zip(posts, replies, strict=True)
            budget.keep_reply([(post.id, checksum(post.text), reply) for post, reply in pairs])
        return bool(posts)

    def _replies(
        self, budget: Budget, term: str, meanings: Mapping[str, str], posts: Sequence[Post]
    ) -> list[str | None]:
        self._client.usage = Usage()
        try:
            return self._client(term, meanings, posts)
        except TeacherError as error:
            log.warning("%s: %s", term, error)
            raise
        finally:
            budget.report(self._client.usage)

    def _learn(self, model: Model, budget: Budget) -> None:
        """Publishes the kept reply, which may be from before a restart."""
        term, sample = model.term, self._repository.sample(model.term)
        consultation = Consultation(model, sample)
        texts = {post.id: checksum(post.text) for post in sample}
        for post, text, reply in budget.kept_reply():
            if texts.get(post) == text:
                consultation.note(post, reply)
        try:
            if edits := self._still_valid(term, consultation.edits()):
                Editor(self._repository, term).correct(edits)
                answers = sum(isinstance(edit, Answer) for edit in edits)
                log.info("%s: learnt from %d answers of the teacher", term, answers)
        except StreamprocError as error:
            log.warning("%s: dropping a reply of the teacher: %s", term, error)
        budget.keep_reply([])

    def _still_valid(self, term: str, edits: list[Edit]) -> list[Edit]:
        """Posts are deleted, senses retire and terms are removed while a reply is worked out."""
        if not self._repository.is_tracked(term):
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
