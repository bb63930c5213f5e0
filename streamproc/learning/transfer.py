"""Moves what was learnt and said of a term to another repository, or to another spelling."""

import logging
from collections.abc import Mapping

from msgspec.structs import replace

from streamproc.learning.editor import Editor, check_routes
from streamproc.senses.corrections.edits import edited
from streamproc.senses.corrections.effect import Effect
from streamproc.senses.corrections.facts import LEARNT, facts_of
from streamproc.senses.corrections.given import Given
from streamproc.senses.corrections.history import recorded
from streamproc.senses.corrections.toml_file import TermCorrections, exported
from streamproc.senses.events import next_version
from streamproc.senses.model import Model
from streamproc.senses.repository import Repository, as_known, track_checked
from streamproc.text.terms import check_terms

log = logging.getLogger(__name__)


def import_all(
    repository: Repository, corrections: Mapping[str, TermCorrections], dry_run: bool
) -> list[Effect]:
    """Finds every mistake before anything changes. A dry run leaves out terms that are new."""
    known = repository.tracked()
    terms = Given(corrections).spelt_as(list(known)).corrections
    check_terms({*known, *terms})
    reserved = repository.reserved_routes()
    for term, said in terms.items():
        old = repository.model(term) if term in known else Model(term)
        check_routes(old, edited(old, [said]), reserved)
    tracked = list(terms) if dry_run else repository.track_all(list(terms))
    return [
        Editor(repository, term, dry_run).correct([said])
        for term, said in zip(tracked, terms.values(), strict=True)
        if term in known or not dry_run
    ]


def adopt(repository: Repository, source: Repository) -> None:
    """Tracks the source's terms. Those with no senses yet get its models and samples."""
    theirs = list(source.tracked())
    for given, term in zip(theirs, track_checked(repository, theirs), strict=True):
        sample = source.sample(given)
        deleted = repository.deleted(sample)
        sample = [post for post in sample if post.id not in deleted]
        while not facts_of(old := repository.model(term)):
            new = replace(source.model(given), term=term)
            new = replace(
                new,
                senses_made=max(new.senses_made, old.senses_made),
                topics_made=max(new.topics_made, old.topics_made),
            )
            check_routes(old, new, repository.reserved_routes())
            if repository.publish(*next_version(old, new), sample):
                repository.keep_audits(term, source.audits(given))
                break
        else:
            log.info("%s: going on from its own senses, not from the saved model's", term)


def join_spellings(repository: Repository) -> None:
    """Makes one term of those that match the same posts, which format 1 kept apart.

    The spelling of which the most has been said stays, and takes over the others' corrections.
    """
    terms = list(repository.tracked())
    groups: dict[str, list[str]] = {}
    for term, first in zip(terms, as_known(terms, []), strict=True):
        groups.setdefault(first, []).append(term)
    for group in (group for group in groups.values() if len(group) > 1):
        kept, *others = sorted(group, key=lambda term: _standing(repository, term), reverse=True)
        for other in others:
            _take_over(repository, kept, other)
            repository.forget(other)
            log.warning(
                "%s and %s match the same posts, and are now one term: %s", kept, other, kept
            )


def _standing(repository: Repository, term: str) -> tuple[int, int]:
    said = [fact for fact in facts_of(repository.model(term)) if fact.kind not in LEARNT]
    return len(said), sum(repository.label_counts(term).values())


def _take_over(repository: Repository, term: str, other: str) -> None:
    def said(model: Model) -> TermCorrections:
        return exported(model, repository.posts(model.term, model.corrections.answered_texts))

    theirs = said(repository.model(other))
    while theirs != TermCorrections():
        old = repository.model(term)
        new = recorded(old, edited(old, [said(old).beside(theirs)]), f"Took over from {other}")
        if repository.publish(*next_version(old, new), theirs.answered_posts()):
            kept = {sense.route for sense in new.corrections.senses}
            for route in {sense.route for sense in theirs.senses} - kept:
                if route:
                    log.warning(
                        "%s: a sense had two routes, so that to %s has ended", term, route.to
                    )
            return
