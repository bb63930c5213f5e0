"""Puts the review's questions to a teacher, and turns its replies into edits."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from streamproc.errors import StreamprocError
from streamproc.learning.corpus import read_corpus
from streamproc.learning.fit import topics_by
from streamproc.learning.teaching.answers import Beliefs
from streamproc.learning.teaching.beliefs import beliefs_of, found_senses
from streamproc.learning.teaching.questions import best_questions, open_posts
from streamproc.learning.teaching.trust import PROOF, Answers, Check, Checks
from streamproc.learning.topics.space import Space, place_posts
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, Describe, DropTeacher, Edit, Name, edited
from streamproc.senses.corrections.record import OTHER
from streamproc.senses.corrections.senses import checked_name, named
from streamproc.senses.model import MAX_TOPICS, Model
from streamproc.senses.settings import MIN_POSTS
from streamproc.senses.teacher import Teacher, TeacherError

log = logging.getLogger(__name__)

BATCH = 10
CHECKS = 0.2  # of the first questions
MOST_NAMES = MAX_TOPICS * 3 // 4  # the other topics are for meanings that nobody has named
_FAIR_TRIAL = 40  # checks; a sound teacher has proved it after a quarter as many
_FEWEST_POSTS = 3  # of a meaning that is worth a name
_LONGEST_DESCRIPTION = 300


def consult(model: Model, sample: Sequence[Post], teacher: Teacher, questions: int) -> list[Edit]:
    """Blocks while the teacher answers. `questions` counts its earlier answers in `model` too."""
    consultation = Consultation(model, sample)
    consultation.ask(teacher, questions - len(model.corrections.teacher_answers))
    return consultation.edits()


class Consultation:
    """Each batch of questions builds on the answers before it, with no refit in between.

    `skip` has the ids of posts not to ask about. `evidence` is the log-odds that the teacher is
    sound, so far.
    """

    def __init__(
        self, model: Model, sample: Sequence[Post], skip: Collection[str] = (), evidence: float = 0
    ) -> None:
        self._first = self._model = model
        self._corpus = corpus = read_corpus(model, sample)
        self._rows = {post.id: row for row, post in enumerate(corpus.posts)}
        self._is_open = open_posts(corpus)
        self._is_open[[row for post, row in self._rows.items() if post in skip]] = False
        self._answers: dict[int, str] = {}
        self._descriptions: dict[str, str] = {}
        self.evidence, self.is_random, self._checked = evidence, False, 0

    def keep_to_new_topics(self) -> None:
        """Leaves out the posts of every topic that has an answer."""
        topic = topics_by(self._model, self._corpus).argmax(axis=1)
        self._is_open &= ~np.isin(topic, topic[list(self._answered())])

    def ask(self, teacher: Teacher, questions: int, are_last: bool = True) -> None:
        """Stops early if the teacher raises `TeacherError`, or proves random. If these questions
        `are_last`, it takes less to prove that, and the less the more checks it has had."""
        while questions > 0 and self._is_open.any() and self.evidence > -PROOF:
            rows, checks = self._choose(min(BATCH, questions))
            questions -= len(rows)
            self._is_open[rows] = False
            posts = [self._corpus.posts[row] for row in rows]
            try:
                replies = list(teacher(self._model.term, self._meanings(), posts))
            except TeacherError as error:
                log.warning("%s: %s. Going on without it.", self._model.term, error)
                break
            if len(replies) != len(rows):
                raise StreamprocError(
                    f"The teacher gave {len(replies)} answers for {len(rows)} posts."
                )
            for row, reply in zip(rows, replies, strict=True):
                self._note(row, reply)
            answers = self._answered()
            for check in checks:
                # Capped, so that a good start cannot hide a teacher that has gone bad.
                self.evidence = min(self.evidence + self._checks.evidence(check, answers), PROOF)
            self._checked += len(checks)
        needed = PROOF * min(self._checked / _FAIR_TRIAL - 1 / 2, 1 / 4) if are_last else -PROOF
        self.is_random = self.evidence <= needed

    def edits(self) -> list[Edit]:
        if self.is_random:
            log.warning(
                "%s: ignoring the teacher, whose answers pass checks no more often than "
                "random ones would. Try a larger model.",
                self._model.term,
            )
            return [DropTeacher("teacher")] if self._first.corrections.teacher_answers else []
        new = dict(self._new_names())
        edits: list[Edit] = [Name(old, name, "teacher") for name, old in new.items() if old]
        for row, name in self._answers.items():
            is_kept = name in new or named(self._first, name)
            edits.append(Answer(self._corpus.posts[row], name if is_kept else OTHER, "teacher"))
        return edits + [
            Describe(name, text, "teacher")
            for name, text in self._descriptions.items()
            if name in new
        ]

    @property
    def _is_large(self) -> bool:
        return len(self._corpus.posts) >= MIN_POSTS

    @cached_property
    def _space(self) -> Space:
        return place_posts(self._corpus)

    def _beliefs(self) -> Beliefs:
        return beliefs_of(self._model, self._corpus, self._space)

    def _answered(self) -> Answers:
        said = self._model.corrections
        ids = {
            post: None if at is None else said.senses[at].id for post, at in said.answers().items()
        }
        return {self._rows[post]: ids[post] for post in said.answered_texts if post in self._rows}

    @cached_property
    def _checks(self) -> Checks:
        return Checks(self._first, self._corpus, self._space)

    def _choose(self, count: int) -> tuple[list[int], list[Check]]:
        if not self._is_large:
            return list(np.flatnonzero(self._is_open)[:count].tolist()), []
        # The longer a teacher stays in doubt, the more it is checked.
        share = np.interp(self.evidence, [0, PROOF], [CHECKS + self._checked / _FAIR_TRIAL, 0])
        checks = self._checks.choose(self._answered(), self._is_open, round(min(share, 1) * count))
        self._is_open[[check.row for check in checks]] = False
        beliefs = self._beliefs()
        rows = best_questions(beliefs, beliefs.likelihoods(), self._is_open, count - len(checks))
        return [*rows.tolist(), *(check.row for check in checks)], checks

    def _meanings(self) -> dict[str, str]:
        return {
            sense.name: sense.description or self._descriptions.get(sense.name, "")
            for sense in self._model.corrections.senses
            if sense.name and sense.name.casefold() != OTHER
        }

    def _note(self, row: int, reply: str | None) -> None:
        """A reply that cannot be a name counts as no answer: a post may have prompted it."""
        if not (reply is None or isinstance(reply, str)):
            raise StreamprocError(f"A teacher answers with a name or None, not {reply!r}.")
        name, text = reply or "", ""
        if not named(self._model, name):
            name, _, text = " ".join(name.split()).partition(" = ")
        if not (name + text).isprintable():
            return
        with suppress(StreamprocError):
            answer = Answer(self._corpus.posts[row], checked_name(self._model, name), "teacher")
            self._model = edited(self._model, [answer])
            sense = named(self._model, name)
            self._answers[row] = name = (sense and sense.name) or OTHER
            if text:
                self._descriptions.setdefault(name, text[:_LONGEST_DESCRIPTION])

    def _new_names(self) -> Iterator[tuple[str, str | None]]:
        """The new names that enough posts follow, each with the found sense whose id it takes."""
        senses, names = self._model.senses, set(self._answers.values()) - {OTHER}
        names = {name for name in names if not named(self._first, name)}
        if not (names and self._is_large):
            yield from ((name, None) for name in sorted(names)[:MOST_NAMES])
            return
        beliefs, found = self._beliefs(), found_senses(self._model, self._corpus)
        owner = np.append(beliefs.senses, -1)[beliefs.likelihoods().argmax(axis=1)]
        room = MOST_NAMES - sum(sense.named for sense in self._first.senses)
        for place, size in Counter(owner[owner >= 0].tolist()).most_common():
            if senses[place].name in names and size >= _FEWEST_POSTS and room > 0:
                old, shared = Counter(found[owner == place].tolist()).most_common(1)[0]
                is_free = old >= 0 and old not in beliefs.senses
                is_heir = is_free and 2 * shared > (found == old).sum()
                room -= 1
                yield senses[place].name, senses[old].id if is_heir else None
