"""What a user says of some terms along with the posts to learn from."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TypeVar

from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, Describe, Edit
from streamproc.senses.corrections.toml_file import TermCorrections
from streamproc.senses.repository import as_known
from streamproc.senses.teacher import QUESTIONS, Teacher

log = logging.getLogger(__name__)

# For each term, the description of each name.
Meanings = Mapping[str, Mapping[str, str]]
# For each term, the sense of each post id.
Answers = Mapping[str, Mapping[str, str]]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Given:
    corrections: Mapping[str, TermCorrections] = field(default_factory=dict)
    meanings: Meanings = field(default_factory=dict)
    answers: Answers = field(default_factory=dict)
    teacher: Teacher | None = None
    questions: int = QUESTIONS

    def spelt_as(self, terms: Sequence[str]) -> "Given":
        """The same, under the spellings of these terms."""
        corrections = {}
        for term, parts in by_spelling(self.corrections, terms).items():
            corrections[term] = reduce(TermCorrections.beside, parts)
        return replace(
            self,
            corrections=corrections,
            meanings=_joined(self.meanings, terms),
            answers=_joined(self.answers, terms),
        )

    def declarations(self, term: str) -> list[Edit]:
        """The edits that need no post of the input."""
        whole: list[Edit] = [self.corrections[term]] if term in self.corrections else []
        return whole + [Describe(*each) for each in self.meanings.get(term, {}).items()]

    def answered(self, term: str, posts: Mapping[str, Post]) -> list[Edit]:
        answers = self.answers.get(term, {})
        found: list[Edit] = [Answer(posts[p], sense) for p, sense in answers.items() if p in posts]
        if missing := len(answers) - len(found):
            log.warning("%s: %d answers are for posts that are not in the input", term, missing)
        return found


def by_spelling(values: Mapping[str, Value], terms: Sequence[str]) -> dict[str, list[Value]]:
    found: dict[str, list[Value]] = {}
    for term, value in zip(as_known(list(values), terms), values.values(), strict=True):
        found.setdefault(term, []).append(value)
    return found


def _joined(values: Meanings, terms: Sequence[str]) -> dict[str, dict[str, str]]:
    # A frame's ids are numbers, where a post's are always text.
    return {
        term: {str(key): value for part in parts for key, value in part.items()}
        for term, parts in by_spelling(values, terms).items()
    }
