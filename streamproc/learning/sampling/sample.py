"""The bounded sample of a term's posts that the learner reads, for a file and a stream alike.

It is a priority sample (Duffield, Lund and Thorup, 2007) with several aims. Each post draws a
priority, and each aim sets a limit that a post's priority must be under. A post is kept if it is
under any, and then stands for as many posts as its odds say, so that shares stay the stream's.

1. An even draw of `size` posts.
2. Room for each sense, so that no burst washes one out.
3. Room for the phrases that the stream has counted most often and the even draw is thin on.
4. Room for the posts that hold none of the stream's commonest keywords.

Floods are labelled like any other posts, but are left out before the draw.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from streamproc.learning.sampling.contents import Contents, read_contents
from streamproc.learning.sampling.floods import near_copies, without_loud_authors
from streamproc.posts.record import Post
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Ints
from streamproc.text.lookup import find

# A sample is chosen from at most this many times its size. All of a stream's earlier posts together
# weigh no more than that, so that old posts fade.
REACH = 5
ROOM = 16  # the posts kept for a phrase, and the fewest kept for a topic

Numbers = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Sample:
    """`weights` says how many posts of the stream each stands for, by its id. The default is 1."""

    posts: list[Post] = field(default_factory=list)
    weights: Mapping[str, float] = field(default_factory=dict)


def next_sample(
    model: Model,
    sample: Sample,
    candidates: Sample,
    size: int,
    counts: KeywordCounts | None = None,
    *,
    keep: Collection[str] = (),
    silent: Collection[str] = (),
    seed: int = 0,
) -> Sample:
    """Chooses from both, in their order: `size` posts, and up to as many again in the kept room.

    Answered posts and those in `keep` stay besides. The senses in `silent` get no room. `counts`
    are what has been counted beyond these posts. Each round of a stream needs another `seed`.
    """
    posts = list({post.id: post for post in (*sample.posts, *candidates.posts)}.values())
    if not posts:
        return Sample()
    weights = _weights(posts, sample, candidates, size)
    priority = draws((post.whole_text for post in posts), seed) / weights
    contents = read_contents(model, posts)

    order = np.argsort(priority, kind="stable")
    # A post no longer holds the term if it came for an alias that has since been removed.
    order = order[(contents.holds_term & ~near_copies(contents.words, contents.word_keys))[order]]
    allowed = without_loud_authors(posts, weights.tolist(), order)
    limit = np.zeros(len(posts))
    limit[allowed] = _limit(priority[allowed], size)
    if len(allowed) > size:
        _raise_for_phrases(limit, priority, allowed, contents, counts, size // 4)
        _raise_for_rare_words(limit, priority, allowed, contents, weights, size // 4)
    if len(allowed) > size or len(allowed) < len(order):
        old = order[order < len(sample.posts)]
        _raise_for_senses(limit, priority, old, posts, model, silent, size // 2)

    drawn = priority < limit
    weights[drawn] = np.maximum(weights[drawn], 1 / limit[drawn])
    kept = {*keep, *model.corrections.kept_posts()}
    return Sample(
        [post for post, is_in in zip(posts, drawn, strict=True) if is_in or post.id in kept],
        {posts[at].id: float(weights[at]) for at in np.flatnonzero(drawn)},
    )


def is_young(reviewed: int, size: int) -> bool:
    """Whether a term has had so few posts that any more would teach something."""
    return reviewed < size / 2


def chance_of_offer(reviewed: int, waiting: int, size: int) -> float:
    """The chance that a live post is made a candidate, after `reviewed` posts that the sample was
    drawn from and `waiting` since. It is the even draw's, so that few are sent to be dropped.

    The kept room can gather its posts over many rounds. A young term has had few rounds, so it is
    offered twice as many posts to choose from.
    """
    wanted = 2 * size if is_young(reviewed, size) else size
    return min(1.0, wanted / (min(reviewed, REACH * size) + waiting))


def draws(texts: Iterable[str], seed: int) -> Numbers:
    """A number between 0 and 1 for each text, which depends on nothing but it and the seed."""
    mixed = np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], np.uint64)
    mixed += np.uint64(seed << 32 & (1 << 64) - 1)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(multiplier)
    return np.asarray((mixed >> np.uint64(11)) / (1 << 53))


def _weights(posts: Sequence[Post], sample: Sample, candidates: Sample, size: int) -> Numbers:
    """Old posts fade, so that the sample follows the stream."""
    old = {post.id: sample.weights.get(post.id, 1.0) for post in sample.posts}
    fading = min(1, REACH * size / max(sum(old.values()), 1))
    # The room for a sense can hold a post for so long that its weight would reach zero.
    old = {post: max(weight * fading, 1e-6) for post, weight in old.items()}
    return np.array([old.get(post.id) or candidates.weights.get(post.id, 1.0) for post in posts])


def _limit(priorities: Numbers, room: int) -> float:
    """The limit that `room` of these priorities are under."""
    return float(np.partition(priorities, room)[room]) if len(priorities) > room else np.inf


def _raise_for_senses(
    limit: Numbers,
    priority: Numbers,
    rows: Ints,
    posts: Sequence[Post],
    model: Model,
    silent: Collection[str],
    room: int,
) -> None:
    """The senses share the room equally, and each one's topics share its part.

    Only `rows`, the posts that were in the last sample, get this room. The model would mistake a
    burst of a new meaning for one of its senses, whose real posts would then be crowded out.
    """
    if not (model.topics and len(rows)):
        return
    labeller = Labeller([model])
    labelling = labeller.label_matches(labeller.matcher.match([posts[at] for at in rows]))
    known = labelling.scores.topics.any(axis=1)
    rows, topic = rows[labelling.matches.post[known]], labelling.scores.topics.argmax(axis=1)[known]
    topics_of = Counter(each.sense for each in model.topics if each.sense not in silent)
    for at, each in enumerate(model.topics):
        if each.sense in topics_of:
            own, part = rows[topic == at], room // len(topics_of) // topics_of[each.sense]
            limit[own] = np.maximum(limit[own], _limit(priority[own], max(part, ROOM)))


def _raise_for_phrases(
    limit: Numbers,
    priority: Numbers,
    rows: Ints,
    contents: Contents,
    counts: KeywordCounts | None,
    room: int,
) -> None:
    """The commonest phrases come first, until the room is taken."""
    by_phrase = contents.phrases[rows].tocsc()
    counted = np.diff(by_phrase.indptr).astype(np.int64)
    if counts and counts.phrases:
        keys = np.array(list(map(int, counts.phrases)), np.uint64)
        known, columns = find(contents.phrase_keys, keys)
        np.add.at(counted, columns, np.array(list(counts.phrases.values()))[known])
    for column in np.argsort(-counted, kind="stable")[: np.count_nonzero(counted > 1)]:
        own = rows[by_phrase.indices[by_phrase.indptr[column] : by_phrase.indptr[column + 1]]]
        raised = np.maximum(limit[own], _limit(priority[own], ROOM))
        room -= _gained(priority[own], limit[own], raised).sum()
        if room < 0:
            return
        limit[own] = raised


def _raise_for_rare_words(
    limit: Numbers, priority: Numbers, rows: Ints, contents: Contents, weights: Numbers, room: int
) -> None:
    """A post's odds fall with the count of its commonest keyword. That gives the posts around each
    keyword the same room, whether they are most of the stream or a hundredth of it."""
    held = contents.words[rows]
    counted = (weights[rows] @ held) * contents.is_content
    commonest = held.multiply(counted[None, :]).max(axis=1).toarray().ravel()
    # A post whose words are all but unique has no others to make a meaning with.
    waiting = (priority[rows] >= limit[rows]) & (commonest > 0)
    commonest = np.maximum(commonest, ROOM * weights[rows].mean())
    level = _limit((priority[rows] * commonest)[waiting], room)
    limit[rows] = np.maximum(limit[rows], level / commonest)


def _gained(priority: Numbers, before: Numbers, after: Numbers) -> Bools:
    return (priority >= before) & (priority < after)
