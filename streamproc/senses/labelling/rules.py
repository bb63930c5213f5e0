"""The corrections that act on a post directly: pins, exclusions, answers and muted authors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from streamproc.senses.corrections.record import Phrase, checksum
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.model import Model, Sense
from streamproc.text.folding import clean
from streamproc.text.terms import PhraseFinder


@dataclass(slots=True)
class Ruling:
    """What the user's corrections say of one match. `barred` holds sense ids."""

    sense: Sense | None = None
    evidence: list[str] = field(default_factory=list)
    barred: set[str] = field(default_factory=set)
    muted: bool = False


@dataclass(frozen=True, slots=True)
class _Rule:
    term: int
    sense: Sense
    phrase: Phrase
    excludes: bool


def author_key(author: str) -> str:
    return author.removeprefix("@").casefold()


class Rules:
    """A muted author comes first, then an answer, then exclusions, then the longest pin."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._rules: list[_Rule] = []
        self._answers: dict[tuple[int, str], tuple[Sense, int | None]] = {}
        self._muted: dict[str, set[int]] = {}
        for term, model in enumerate(models):
            senses = {sense.id: sense for sense in model.senses}
            for author in model.corrections.muted:
                self._muted.setdefault(author_key(author), set()).add(term)
            for corrected in model.corrections.senses:
                sense = senses[corrected.id or ""]
                pins = [*corrected.pins, *map(Phrase, corrected.aliases)]
                self._rules += [_Rule(term, sense, phrase, False) for phrase in pins]
                self._rules += [_Rule(term, sense, phrase, True) for phrase in corrected.excludes]
                for post in corrected.answers:
                    self._answers[term, post] = sense, model.corrections.answered_texts.get(post)
        self._rules.sort(key=lambda rule: (not rule.excludes, -len(rule.phrase.text)))
        self._finder = PhraseFinder([rule.phrase.text for rule in self._rules])

    def apply(self, matches: Matches) -> dict[int, Ruling]:
        """The rulings, by row of the matches. Most rows have none."""
        if not (self._rules or self._answers or self._muted):
            return {}
        pairs = zip(matches.post.tolist(), matches.term.tolist(), strict=True)
        rows = {pair: row for row, pair in enumerate(pairs)}
        rulings = self._by_phrase(matches, rows)
        for (at, term), row in rows.items():
            post = matches.posts[at]
            if self._muted and term in self._muted.get(author_key(post.author or ""), ()):
                rulings[row] = Ruling(muted=True)
            elif answer := self._answers.get((term, post.id)):
                sense, text = answer
                if text in (None, checksum(post.text)):
                    rulings[row] = Ruling(sense)
        return rulings

    def _by_phrase(self, matches: Matches, rows: dict[tuple[int, int], int]) -> dict[int, Ruling]:
        characters, rulings = matches.words.characters, dict[int, Ruling]()
        hits = self._finder.find(characters)
        columns = (hits.phrase, hits.post, hits.start, hits.end)
        for at, post, start, end in sorted(zip(*(each.tolist() for each in columns), strict=True)):
            rule = self._rules[at]
            row = rows.get((post, rule.term))
            written = characters.written[start:end]
            if row is None or (rule.phrase.match_case and not _same_case(written, rule.phrase)):
                continue
            ruling = rulings.setdefault(row, Ruling())
            if rule.excludes:
                ruling.barred.add(rule.sense.id)
            elif ruling.sense is None and rule.sense.id not in ruling.barred:
                ruling.sense, ruling.evidence = rule.sense, [rule.phrase.text]
        return rulings


def _same_case(written: str, phrase: Phrase) -> bool:
    def capitals(text: str) -> list[bool]:
        return [character.isupper() for character in text if character.isalpha()]

    return capitals(written) == capitals(clean(phrase.text))
