"""Labels a user's frame, row for row."""

from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from streamproc.posts.record import Post
from streamproc.senses.corrections.effect import handles
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.labeller import Labeller

if TYPE_CHECKING:
    from streamproc.posts.frames import Column, Frame

_COLUMNS = {
    "term": str, "status": str, "sense": str, "name": str, "confidence": float, "evidence": list,
    "model": int,
}  # fmt: skip


def label_posts(
    labeller: Labeller, posts: Sequence[Post], likelihoods: bool
) -> tuple[list[Label], list[int]]:
    """The labels, and the place in `posts` of each. Likelihoods go by a sense's name or id."""
    labelling = labeller.label_matches(labeller.matcher.match(posts))
    if likelihoods:
        called = {model.term: handles(model) for model in labeller.models}
        for label, found in zip(labelling.labels, labeller.likelihoods(labelling), strict=True):
            every = {name: found.get(key, 0.0) for key, name in called[label.term].items() if key}
            label.fields = {**(label.fields or {}), "likelihoods": every}
    return labelling.labels, labelling.matches.post.tolist()


def label_frame(labeller: Labeller, frame: "Frame", likelihoods: bool) -> Any:
    labels, rows = list[Label](), list[int]()
    # Only an answer looks at a post's id.
    has_answers = any(model.corrections.answered_texts for model in labeller.models)
    for batch, own_rows in frame.batches("ids" if has_answers else "text"):
        found, places = label_posts(labeller, batch.posts, likelihoods)
        labels += found
        rows += map(own_rows.__getitem__, places)
    columns: dict[str, Column] = {
        name: (kind, list(map(attrgetter(name), labels))) for name, kind in _COLUMNS.items()
    }
    if likelihoods:
        each = [(label.fields or {})["likelihoods"] for label in labels]
        for name in (name for m in labeller.models for key, name in handles(m).items() if key):
            columns[f"likelihood_{name}"] = float, [found.get(name) for found in each]
    return frame.beside(rows, columns, "label_")
