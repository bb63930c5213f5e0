"""Scores senses as meanings, and how well a named sense keeps a new meaning out.

GOLD is JSON Lines with a line for each term: the file name of its `stream`, its `meanings` (each
with a `name` and post `ids`, the commonest first), and `other`, the ids of posts with some further
meaning. The model is learnt from all of the term's posts in the stream.
"""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

from gold import fit, holding, label, parser, read_posts, read_rows, show
from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Name, edited
from streamproc.senses.corrections.toml_file import exported
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings

FEWEST_POSTS = 8  # a rarer meaning is not scored
FEWEST_NEW_POSTS = 15
NAME = "wanted"


@dataclass(frozen=True)
class Term:
    """`meanings` has the posts of each, and `judged` those of `other` besides."""

    term: str
    stream: list[Post]
    meanings: list[list[Post]]
    judged: list[Post]


def read_terms(gold: Path, streams: Path) -> list[Term]:
    rows, terms = sorted(read_rows(gold), key=lambda row: (row["term"], row["stream"])), {}
    for name in {row["stream"] for row in rows}:
        own, posts = [row for row in rows if row["stream"] == name], read_posts(streams / name)
        places = TermMatcher([Model(row["term"]) for row in own]).match(posts).by_term()
        by_id = {post.id: post for post in posts}
        for row in own:
            meanings = [[by_id[post] for post in each["ids"]] for each in row["meanings"]]
            judged = [*chain(*meanings), *(by_id[post] for post in row["other"])]
            stream = [posts[at] for at in places[row["term"]]]
            terms[row["term"], name] = Term(row["term"], stream, meanings, judged)
    return [terms[key] for key in sorted(terms)]


def meaning_f1(term: Term, model: Model) -> dict[str, float]:
    """Each meaning is paired with at most one sense, so that splitting and lumping both cost."""
    labels = label(model, term.judged)
    sense = {each.id: each.sense for each in labels}
    sizes = Counter(sense.values())
    scored = [posts for posts in term.meanings if len(posts) >= FEWEST_POSTS]
    pairs = [
        (2 * shared / (len(posts) + sizes[found]), at, found)
        for at, posts in enumerate(scored)
        for found, shared in Counter(sense.get(post.id) for post in posts).items()
        if found
    ]
    scores, taken = [0.0] * len(scored), set()
    for score, at, found in sorted(pairs, reverse=True):
        if not scores[at] and found not in taken:
            scores[at] = score
            taken.add(found)
    return {
        "senses": len(model.senses),
        "meaning F1": fmean(scores),
        "post F1": fmean(scores, [len(posts) for posts in scored]),
    }


def accuracy(term: Term, seed: int, lower: bool = False) -> dict[str, float]:
    if lower:
        stream, judged = (
            [replace(post, text=post.text.lower()) for post in posts]
            for posts in (term.stream, term.judged)
        )
        term = Term(term.term, stream, term.meanings, judged)
    return meaning_f1(term, fit(term.term, term.stream, Settings(seed=seed)))


def joining(term: Term, new: list[Post], seed: int, later_file: bool = True) -> dict[str, float]:
    """The main meaning is named on half of the other posts. Then the rest come with the `new`."""
    settings, ids = Settings(seed=seed), {post.id for post in new}
    old = [post for post in term.judged if post.id not in ids]
    random.Random(seed).shuffle(old)
    first, later = old[: len(old) // 2], old[len(old) // 2 :]
    model = fit(term.term, first, settings)
    main = [post for post in term.meanings[0] if post.id not in ids]
    [(sense, _)] = Counter(each.sense for each in label(model, main) if each.sense).most_common(1)
    model = edited(model, [Name(sense, NAME)])
    from_file = edited(Model(term.term), [exported(model, {})])
    models = {"before": model, "at a refit": fit(term.term, old + new, settings, model)}
    if later_file:
        models["on a later file"] = fit(term.term, later + new, settings, from_file)
    return {key: fmean(each.name == NAME for each in label(m, new)) for key, m in models.items()}


def new_topics(term: Term, seed: int) -> Iterator[list[Post]]:
    """The main meaning's posts with one of its keywords, for two such keywords."""
    main = term.meanings[0]
    keywords = fit(term.term, main, Settings(seed=seed)).graph.keywords
    topics = (holding(keyword, main) for keyword in keywords)
    fitting = (posts for posts in topics if FEWEST_NEW_POSTS <= len(posts) <= len(main) / 4)
    yield from (posts for posts, _ in zip(fitting, range(2), strict=False))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--streams", type=Path, required=True, help="the folder of the streams")
    options.add_argument("--joining", action="store_true", help="also try new meanings and topics")
    arguments = options.parse_args()
    for path in arguments.gold:
        terms, seeds = read_terms(path, arguments.streams), range(arguments.seeds)
        runs = [[accuracy(term, seed) for seed in seeds] for term in terms]
        for title, part in ("all", runs), ("odd", runs[::2]), ("even", runs[1::2]):
            show(f"{path.name}, {title} terms", list(chain(*part)))
        if arguments.joining:
            every = [(term, seed) for term in terms for seed in seeds]
            show("in lower case", [accuracy(*run, lower=True) for run in every])
            meanings = [
                joining(term, posts, seed)
                for term, seed in every
                for posts in term.meanings[1:]
                if len(posts) >= FEWEST_NEW_POSTS
            ]
            show("a new meaning's posts in the named sense", meanings)
            topics = [joining(t, posts, seed) for t, seed in every for posts in new_topics(t, seed)]
            show("a new topic's posts in the named sense", topics)


if __name__ == "__main__":
    main()
