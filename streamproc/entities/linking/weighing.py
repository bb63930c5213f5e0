"""The default method. Each step is a linear model that refines the odds of the step before.

One kind of step asks which candidate a span would stand for, the other whether it is a name.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from streamproc.entities.kb.knowledge_base import NONE
from streamproc.entities.linking.clues import (
    Clues,
    alias_clues,
    candidate_clues,
    capital_clues,
    entity_clues,
    word_clues,
)
from streamproc.entities.linking.coherence import Reals, pairs_in_post, relatedness
from streamproc.entities.linking.lookup import Found, Lookup, Spans
from streamproc.entities.linking.profiles import SURE_ENOUGH, Context
from streamproc.entities.linking.weights import Weights
from streamproc.posts.record import Post
from streamproc.text.arrays import Bools, Ints, firsts

# F1 is highest when the cut is at half the F1 that can be had.
NAME_FROM = 0.3
ENTITY_FROM = 0.4
_WORTH_A_LOOK = 0.02
_WORTH_RELATING_TO = 0.1
_MOST_CANDIDATES = 10


def weigh_clues(lookup: Lookup, posts: Sequence[Post], context: Context, weights: Weights) -> Found:
    odds = _Odds(lookup, weights)
    odds.by_words()
    odds.by_capitals()
    odds.drop_unlikely()
    odds.by_coherence()
    odds.by_context(posts, context)
    return odds.found()


class _Odds:
    """Spans with their log-odds of being a name, and candidates with their scores."""

    def __init__(self, lookup: Lookup, weights: Weights) -> None:
        self._lookup, self._kb, self._weights = lookup, lookup.kb, weights
        spans = lookup.aliases_and_unknowns()
        self._spans = spans = spans[_can_be_judged(lookup, spans)]
        self._odds = np.zeros(len(spans))

        known = np.flatnonzero(spans.alias != NONE)
        counts, rows = self._kb.candidates_of(spans.alias[known], _MOST_CANDIDATES)
        self._owner: Ints = np.repeat(known, counts)  # each candidate's span
        self._entity: Ints = self._kb.candidate["entity"][rows].astype(np.int64)
        self._fit = candidate_clues(self._kb, rows, spans.alias[self._owner])
        self._rank("rank by prior", self._fit)
        self._priors = self._scores

    def by_words(self) -> None:
        lookup, known = self._lookup, self._spans.alias != NONE
        aliases, unknowns = self._spans[known], self._spans[~known]
        clues = word_clues(lookup, aliases) | alias_clues(lookup, aliases)
        # Each candidate has its share of the say, as "apple" may be the fruit or the company.
        for name, values in entity_clues(self._fit).items():
            clues[name] = np.bincount(self._owner, values * self._shares, len(known))[known]
        self._odds[known] = self._weights.weigh("name by alias", clues, lookup, aliases)
        clues = word_clues(lookup, unknowns)
        self._odds[~known] = self._weights.weigh("name by words", clues, lookup, unknowns)

    def by_capitals(self) -> None:
        cased, clues = capital_clues(self._lookup, self._spans)
        self._judge("name by capitals", clues, cased)

    def drop_unlikely(self) -> None:
        """Leave the costly steps only the spans that they could still save."""
        likely = expit(self._odds) > _WORTH_A_LOOK
        kept = likely[self._owner]
        self._spans, self._odds = self._spans[likely], self._odds[likely]
        self._owner = (np.cumsum(likely) - 1)[self._owner[kept]]
        self._entity, self._priors = self._entity[kept], self._priors[kept]
        self._fit = {name: values[kept] for name, values in self._fit.items()}
        self._set_scores(self._scores[kept])

    def by_coherence(self) -> None:
        spans, owner = self._spans, self._owner
        belief = self._shares * expit(self._odds)[owner]
        anchors = np.flatnonzero(belief > _WORTH_RELATING_TO)
        first, after, post = spans.first[owner], spans.after[owner], spans.post[owner]
        one, other = pairs_in_post(post, post[anchors], np.searchsorted(first[anchors], first))
        other = anchors[other]
        apart = (after[one] <= first[other]) | (after[other] <= first[one])
        one, other = one[apart], other[apart]

        clues = self._related(one, self._entity[other], belief[other])
        self._rank("rank by coherence", clues | {"score so far": self._scores})
        self._judge("name by coherence", self._of_best(clues) | self._rivals())

    def by_context(self, posts: Sequence[Post], context: Context) -> None:
        found, titles = self.found(), [list[str]() for _ in posts]
        sure = (found.entities != NONE) & (found.confidences >= SURE_ENOUGH)
        for post, entity in zip(found.spans.post[sure], found.entities[sure], strict=True):
            titles[post].append(self._kb.title(entity))
        around = [
            (at, entity, weight)
            for at, post in enumerate(posts)
            for title, weight in context.around(post, titles[at])
            if (entity := self._kb.entity_named(title)) != NONE
        ]
        if not around:
            return
        places, entities, weights = map(np.array, zip(*around, strict=True))
        one, other = pairs_in_post(self._spans.post[self._owner], places)

        clues = self._related(one, entities[other], weights[other])
        self._rank("rank by context", clues | {"score so far": self._scores})
        self._judge("name by context", self._of_best(clues))

    def found(self) -> Found:
        spans, known = self._spans, self._owner[self._best]
        entities, right = self._best_entities(), np.zeros(len(spans))
        clues = entity_clues({name: values[self._best] for name, values in self._fit.items()})
        clues |= {
            "constant": np.ones(len(known)),
            "share among candidates": self._shares[self._best],
            "support from coherence and context": np.log1p(
                np.maximum(self._scores - self._priors, 0)[self._best]
            ),
            "odds of a name": self._odds[known],
            "one word": (spans.after - spans.first == 1)[known],
            "given name": self._lookup.trait("given_share", 0)[spans.first[known]]
            * (spans.after - spans.first == 1)[known],
        }
        right[known] = expit(
            self._weights.weigh(
                "entity is right", clues, self._lookup, spans[known], entities[known]
            )
        )
        is_name = expit(self._odds)
        entities[right < ENTITY_FROM] = NONE
        chosen = _apart(spans, is_name)
        confidences = np.where(entities == NONE, is_name, is_name * right)
        return Found(spans[chosen], entities[chosen], confidences[chosen])

    def _best_entities(self) -> Ints:
        entities = np.full(len(self._spans), NONE)
        entities[self._owner[self._best]] = self._entity[self._best]
        return entities

    def _rank(self, step: str, clues: Clues) -> None:
        spans = self._spans[self._owner]
        self._set_scores(self._weights.weigh(step, clues, self._lookup, spans, self._entity))

    def _set_scores(self, scores: Reals) -> None:
        """Also note each candidate's share of its span, and each span's best candidate."""
        self._scores, self._shares = scores, shares(scores, self._owner)
        starts = np.flatnonzero(firsts(self._owner))
        highest = np.maximum.reduceat(scores, starts).repeat(np.diff(starts, append=len(scores)))
        tops = np.flatnonzero(scores == highest)
        self._best = tops[firsts(self._owner[tops])]

    def _judge(self, step: str, clues: Clues, which: Bools | slice = slice(None)) -> None:
        clues = {
            name: values[which] for name, values in (clues | {"odds so far": self._odds}).items()
        }
        self._odds[which] = self._weights.weigh(step, clues, self._lookup, self._spans[which])

    def _related(self, candidates: Ints, entities: Ints, weights: Reals) -> Clues:
        """For each candidate, its ties to the entities that it is paired with."""
        same = self._entity[candidates] == entities
        ties = relatedness(self._kb, self._entity[candidates[~same]], entities[~same])

        def summed(values: Reals | Bools, which: Bools) -> Reals:
            return np.log1p(
                np.bincount(candidates[which], values * weights[which], len(self._entity))
            )

        return {
            "same entity": summed(same[same], same),
            "direct relations": summed(ties.direct, ~same),
            "shared neighbours": summed(ties.shared, ~same),
            "shared neighbours beyond chance": summed(ties.lift, ~same),
        }

    def _of_best(self, clues: Clues) -> Clues:
        """For each span, the clues of its best candidate."""
        owners, size = self._owner[self._best], len(self._spans)
        return {
            name: np.bincount(owners, values[self._best], size) for name, values in clues.items()
        }

    def _rivals(self) -> Clues:
        """How likely the spans are that overlap each one, and the others near it."""
        spans, likely = self._spans, expit(self._odds)
        first, after = spans.first, spans.after
        one, other = pairs_in_post(spans.post, spans.post, np.arange(len(spans)))
        one, other = one[one != other], other[one != other]
        overlaps = (first[other] < after[one]) & (first[one] < after[other])
        inside = (first[other] <= first[one]) & (after[one] <= after[other])
        holds = (first[one] <= first[other]) & (after[other] <= after[one])
        entities = self._best_entities()
        same = (entities[one] == entities[other]) & (entities[one] != NONE)

        def summed(which: Bools) -> Reals:
            return np.log1p(np.bincount(one[which], likely[other[which]], len(spans)))

        return {
            "constant": np.ones(len(spans)),
            "unknown name": spans.alias == NONE,
            "inside a longer name": summed(inside),
            "holds a shorter name": summed(holds),
            "inside a longer name of its entity": summed(inside & same),
            "holds a shorter name of its entity": summed(holds & same),
            "crosses another name": summed(overlaps & ~inside & ~holds),
            "other names nearby": np.minimum(summed(~overlaps), 1.5),
        }


def shares(scores: Reals, groups: Ints) -> Reals:
    """The softmax of the scores within each group."""
    powers = np.exp(np.clip(scores, -50, 50))
    return powers / np.bincount(groups, powers)[groups]


def _can_be_judged(lookup: Lookup, spans: Spans) -> Bools:
    """Every word of a post in another language is rare, so rarity must not make a name there."""
    phrases = lookup.phrases
    plain = (phrases.tag == 0) & ~lookup.is_number
    foreign = (lookup.by_post(plain & ~lookup.is_native) > lookup.by_post(plain) / 2)[spans.post]
    is_long = lookup.by_post(plain)[spans.post] > 3
    bare_word = (spans.after - spans.first == 1) & (plain & phrases.small)[spans.first]
    by_rarity: Bools = (spans.alias == NONE) | bare_word & is_long
    return ~(foreign & by_rarity)


def _apart(spans: Spans, likely: Reals) -> Ints:
    """The likely spans. Of those that overlap, the one that explains more words stays."""
    first, after = spans.first.tolist(), spans.after.tolist()
    order = np.flatnonzero(likely >= NAME_FROM)
    order = order[np.argsort(-(likely * (spans.after - spans.first))[order], kind="stable")]
    taken, chosen = set[int](), []
    for at in order.tolist():
        if taken.isdisjoint(words := range(first[at], after[at])):
            taken.update(words)
            chosen.append(at)
    return np.array(sorted(chosen), np.int64)
