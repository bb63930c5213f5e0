"""Compares a term's answers with what its weights alone say of the answered posts."""

from collections.abc import Sequence

from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.record import Corrections
from streamproc.senses.corrections.senses import changed
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model


def agreed_answers(model: Model, sample: Sequence[Post]) -> set[str]:
    """The ids of the answered posts that would have their sense even without the answers."""
    said = model.corrections
    answers, named = said.answers(), {sense.id for sense in said.senses if sense.name}
    return {
        post
        for post, (sense, _) in _unaided_senses(model, sample).items()
        for place in [answers[post]]
        if (sense not in named if place is None else sense == said.senses[place].id)
    }


def with_overruled_answers(old: Model, new: Model, sample: Sequence[Post]) -> Model:
    """Marks the earlier answers that a move contradicts, since the next refit would otherwise
    learn from them and undo it. Moving the topic back clears the mark."""
    before, after = _unaided_senses(old, sample), _unaided_senses(new, sample)
    moved = {post for post, sense in after.items() if before.get(post, sense) != sense}
    overruled = moved.union(new.corrections.overruled) - (moved & agreed_answers(new, sample))
    return changed(new, overruled=sorted(overruled))


def _unaided_senses(model: Model, sample: Sequence[Post]) -> dict[str, tuple[str | None, ...]]:
    """Each answered post's sense id and name. A new sense that takes a whole one keeps its id."""
    answers = model.corrections.answers()
    unaided = replace(model, corrections=Corrections(aliases=model.corrections.aliases))
    labels = Labeller([unaided]).label([post for post in sample if post.id in answers])
    return {label.id: (label.sense, label.name) for label in labels}
