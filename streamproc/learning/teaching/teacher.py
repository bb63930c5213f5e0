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
from streamproc.learning.teaching.beliefs import Beliefs, beliefs_of, found_senses, sample_clues
from streamproc.learning.teaching.clues import SampleClues
from streamproc.learning.teaching.questions import best_questions, open_posts
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, Describe, Edit, Name, edited
from streamproc.senses.corrections.record import OTHER
from streamproc.senses.corrections.senses import checked_name, named
from streamproc.senses.model import MAX_TOPICS, Model
from streamproc.senses.settings import MIN_POSTS
from streamproc.senses.teacher import BATCH, MOST_FAILURES, Teacher, TeacherError, replies_of

log = logging.getLogger(__name__)

MOST_NAMES = MAX_TOPICS * 3 // 4  # the other topics are for meanings that nobody has named
_FEWEST_POSTS = 3  # of a meaning that is worth a name
_LONGEST_DESCRIPTION = 300


def consult(model: Model, sample: Sequence[Post], teacher: Teacher, questions: int) -> list[Edit]:
    """Blocks while the teacher answers. `questions` counts its earlier answers in `model` too, and
    not the posts of a call that fails."""
    consultation, failures = Consultation(model, sample), 0
    questions -= len(model.corrections.teacher_answers)
    while posts := consultation.next_posts(min(BATCH, questions)):
        try:
            replies = replies_of(teacher, model.term, consultation.meanings(), posts)
        except TeacherError as error:
            failures += 1
            then = "Going on without it" if failures == MOST_FAILURES else "Trying other posts"
            log.warning("%s: %s. %s.", model.term, error, then)
            if failures == MOST_FAILURES:
                break
            continue
        questions, failures = questions - len(posts), 0
        for post, reply in zip(posts, replies, strict=True):
            consultation.note(post.id, reply)
    return consultation.edits()


class Consultation:
    """Each batch of questions builds on the answers before it, with no refit in between.

    `skip` has the ids of posts not to ask about.
    """

    def __init__(self, model: Model, sample: Sequence[Post], skip: Collection[str] = ()) -> None:
        self._first = self._model = model
        self._corpus = corpus = read_corpus(model, sample)
        self._rows = {post.id: row for row, post in enumerate(corpus.posts)}
        self._is_open = open_posts(corpus)
        self._is_open[[row for post, row in self._rows.items() if post in skip]] = False
        self._answers: dict[int, str] = {}
        self._descriptions: dict[str, str] = {}

    def keep_to_new_topics(self) -> None:
        """Leaves out the posts of every topic that has an answer."""
        topic = topics_by(self._model, self._corpus).argmax(axis=1)
        answered = self._model.corrections.answered_texts.keys() & self._rows.keys()
        self._is_open &= ~np.isin(topic, topic[[self._rows[post] for post in answered]])

    def next_posts(self, count: int) -> list[Post]:
        """The posts whose answers would teach the most. None of them is given again."""
        if count <= 0 or not self._is_open.any():
            return []
        rows = np.flatnonzero(self._is_open)[:count]
        if self._is_large:
            beliefs = self._beliefs()
            rows = best_questions(beliefs, beliefs.likelihoods(), self._is_open, count)
        self._is_open[rows] = False
        return [self._corpus.posts[row] for row in rows.tolist()]

    def meanings(self) -> dict[str, str]:
        return {
            sense.name: sense.description or self._descriptions.get(sense.name, "")
            for sense in self._model.corrections.senses
            if sense.name and sense.name.casefold() != OTHER
        }

    def note(self, post_id: str, reply: str | None) -> None:
        """A reply that cannot be a name counts as no answer: a post may have prompted it."""
        name, text, row = reply or "", "", self._rows.get(post_id)
        if not named(self._model, name):
            name, _, text = " ".join(name.split()).partition(" = ")
        if row is None or not (name + text).isprintable():
            return
        with suppress(StreamprocError):
            answer = Answer(self._corpus.posts[row], checked_name(self._model, name), "teacher")
            self._model = edited(self._model, [answer])
            sense = named(self._model, name)
            self._answers[row] = name = (sense and sense.name) or OTHER
            if text:
                self._descriptions.setdefault(name, text[:_LONGEST_DESCRIPTION])

    def edits(self) -> list[Edit]:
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
    def _clues(self) -> SampleClues:
        return sample_clues(self._first, self._corpus)

    def _beliefs(self) -> Beliefs:
        return beliefs_of(self._model, self._corpus, self._clues)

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
