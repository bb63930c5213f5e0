"""The corrections that act on a post directly: pins, exclusions, answers and muted authors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from streamproc.senses.corrections.negation import ruled_out_phrases
from streamproc.senses.corrections.record import By, Phrase, checksum
from streamproc.senses.excerpts import excerpts
from streamproc.senses.labelling.label import author_key
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.model import Model, Sense
from streamproc.text.folding import clean
from streamproc.text.terms import PhraseFinder


@dataclass(slots=True)
class Rule:
    """What the corrections say of one match.

    `evidence` is the pinned phrase that gave it its `sense`, and `answered_by` is set if an answer
    did. `barred` has the ids of the senses that it cannot have: those that exclude one of its
    phrases, and all named ones if it `is_other` by an answer. A rule that `teaches` also moves
    the posts that are like this one, at a refit.
    """

    sense: Sense | None = None
    evidence: list[str] = field(default_factory=list)
    barred: set[str] = field(default_factory=set)
    muted: bool = False
    answered_by: By | None = None
    is_other: bool = False
    excluded_by: list[str] = field(default_factory=list)
    teaches: bool = True


@dataclass(frozen=True, slots=True)
class _PhraseRule:
    term: int
    sense: Sense
    phrase: Phrase
    excludes: bool


class Rules:
    """A muted author comes first, then the user's answer, then exclusions, then the longest pin,
    and last the teacher's answer."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._phrases: list[_PhraseRule] = []
        self._answers: dict[tuple[int, str], tuple[Sense | None, int | None, By, bool]] = {}
        self._named: dict[int, set[str]] = {}
        self._muted: dict[str, set[int]] = {}
        for term, model in enumerate(models):
            self._add(term, model)
        self._answered_ids = {post for _, post in self._answers}
        # Of two spellings of a phrase, the one that asks for its capitals is the more exact.
        self._phrases.sort(
            key=lambda each: (not each.excludes, -len(each.phrase.text), not each.phrase.match_case)
        )
        self._finder = PhraseFinder([each.phrase.text for each in self._phrases])

    def apply(self, matches: Matches) -> dict[int, Rule]:
        """The rules by row of the matches. Most rows have none."""
        rules = self._by_phrase(matches) if self._phrases else {}
        for row in self._answered_or_muted(matches):
            post, term = matches.row_posts[row], int(matches.term[row])
            if term in self._muted.get(author_key(post.author or ""), ()):
                rules[row] = Rule(muted=True)
            elif answer := self._answers.get((term, post.id)):
                sense, text, by, teaches = answer
                rule = rules.get(row, Rule()) if by == "teacher" else Rule()
                is_outranked = rule.sense or (sense and sense.id in rule.barred)
                if not is_outranked and _has_text(matches, row, text):
                    rule.sense, rule.answered_by, rule.is_other = sense, by, sense is None
                    rule.barred.update(() if sense else self._named[term])
                    rule.teaches = teaches
                    rules[row] = rule
        return rules

    def _answered_or_muted(self, matches: Matches) -> list[int]:
        """The few rows whose post is answered, or whose author is muted, for any term."""
        ids, muted = self._answered_ids, self._muted
        if not (ids or muted):
            return []
        return [
            row
            for row, post in enumerate(matches.row_posts)
            if post.id in ids or (muted and author_key(post.author or "") in muted)
        ]

    def _add(self, term: int, model: Model) -> None:
        said, by_id = model.corrections, {sense.id: sense for sense in model.senses}
        for author in said.muted:
            self._muted.setdefault(author_key(author), set()).add(term)
        senses = [by_id[corrected.id or ""] for corrected in said.senses]
        self._named[term] = {sense.id for sense in senses if sense.named}
        for sense, corrected in zip(senses, said.senses, strict=True):
            pins = [*corrected.pins, *map(Phrase, corrected.aliases)]
            self._phrases += [_PhraseRule(term, sense, each, False) for each in pins]
            negated = ruled_out_phrases(model.term, corrected.description or "")
            excludes = [*corrected.excludes, *map(Phrase, negated)]
            self._phrases += [_PhraseRule(term, sense, each, True) for each in excludes]
        teachers, overruled = set(said.teacher_answers), set(said.overruled)
        for post, place in said.answers().items():
            self._answers[term, post] = (
                None if place is None else senses[place],
                said.answered_texts.get(post),
                "teacher" if post in teachers else "user",
                post not in overruled,
            )

    def _by_phrase(self, matches: Matches) -> dict[int, Rule]:
        characters, rules = matches.words.characters, dict[int, Rule]()
        hits = self._finder.find(characters)
        near = np.flatnonzero(np.isin(matches.post, hits.post))
        pairs = zip(matches.post[near].tolist(), matches.term[near].tolist(), strict=True)
        rows = dict(zip(pairs, near.tolist(), strict=True))
        columns = (hits.phrase, hits.post, hits.start, hits.end)
        for at, post, start, end in sorted(zip(*(each.tolist() for each in columns), strict=True)):
            hit = self._phrases[at]
            row = rows.get((post, hit.term))
            written = characters.written[start:end]
            if row is None or (hit.phrase.match_case and not _same_case(written, hit.phrase)):
                continue
            rule = rules.setdefault(row, Rule())
            if hit.excludes:
                rule.barred.add(hit.sense.id)
                rule.excluded_by.append(hit.phrase.text)
            elif rule.sense is None and hit.sense.id not in rule.barred:
                rule.sense, rule.evidence = hit.sense, [hit.phrase.text]
        return rules


def _has_text(matches: Matches, row: int, answered: int | None) -> bool:
    """A long post may have been answered as the sample keeps it."""
    if answered in (None, checksum(matches.row_posts[row].text)):
        return True
    return answered == checksum(excerpts(matches, [row])[0].text)


def _same_case(written: str, phrase: Phrase) -> bool:
    def capitals(text: str) -> list[bool]:
        return [character.isupper() for character in text if character.isalpha()]

    return capitals(written) == capitals(clean(phrase.text))
