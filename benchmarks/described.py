"""Terms whose meanings have descriptions and gold labels, for the benchmarks of descriptions.

DATA is a folder with three sets of feeds in `feeds/`, two sets of meanings in `meanings/`, and the
streams that they name. A feed is a line with `term`, `stream`, `description`, `brief` and the post
ids `yes` and `no`. A line of meanings has `term`, `stream`, the ids `other`, and `meanings`, each
with `name`, `description`, `ids` and perhaps `brief`.

`more_descriptions.tsv` has further, model-written ways to describe some of the feeds.
"""

import csv
import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec
from gold import read_rows

from streamproc.learning.teaching.weights import Weights, shipped_weights
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Describe, edited
from streamproc.senses.corrections.record import OTHER
from streamproc.senses.model import Model

FOLDS = 6
FEEDS, MEANINGS = ("replab", "weps3", "model_labelled"), ("tweets", "more_tweets")
FEWEST_POSTS = 8  # of a meaning that is described and scored
MOST_POSTS, FEW_POSTS = 700, 80
WANTED = "wanted"


@dataclass(frozen=True)
class Sample:
    """The posts that a term is learnt from. Cases that share them share the `key`."""

    key: str
    term: str
    posts: list[Post]


@dataclass(frozen=True)
class Case:
    """`meaning` has the true meaning of the posts that were labelled, by id. `source` is the set,
    and `style` says how the descriptions are written."""

    source: str
    style: str
    sample: Sample
    descriptions: dict[str, str]
    meaning: dict[str, str]

    @property
    def fold(self) -> int:
        """A term has one fold, whichever sets it is in."""
        return zlib.crc32(self.sample.term.encode()) % FOLDS

    def model(self) -> Model:
        edits = [Describe(*each) for each in self.descriptions.items()]
        return edited(Model(self.sample.term), edits)

    def truth(self, post: str) -> str:
        return self.meaning[post] if self.meaning[post] in self.descriptions else OTHER

    def only(self, *names: str) -> "Case":
        return replace(self, descriptions={name: self.descriptions[name] for name in names})

    def labelled(self, most: int = MOST_POSTS) -> "Case":
        """With a sample of labelled posts only, so that every question has an answer."""
        posts = [post for post in self.sample.posts if post.id in self.meaning]
        if len(posts) > most:
            posts = random.Random(0).sample(posts, most)
        if len(posts) == len(self.sample.posts):
            return self
        return replace(self, sample=Sample(f"{self.sample.key}-{most}", self.sample.term, posts))


def feeds(data: Path) -> Iterator[Case]:
    """One wanted meaning, in each style that there is for it."""
    with Path(__file__).with_name("more_descriptions.tsv").open(encoding="utf-8") as lines:
        more = {row.pop("term"): row for row in csv.DictReader(lines, delimiter="\t")}
    for source in FEEDS:
        for row in read_rows(data / f"feeds/{source}.jsonl.gz"):
            meaning = dict.fromkeys(row["yes"], WANTED) | dict.fromkeys(row["no"], OTHER)
            sample = _sample(data / row["stream"], row["term"], frozenset(meaning))
            styles = {"full": row["description"], "brief": row["brief"]}
            if source != "model_labelled":
                styles |= more.pop(row["term"], {})
            for style, text in styles.items():
                yield Case(source, style, sample, {WANTED: text}, meaning)


def meanings(data: Path) -> Iterator[Case]:
    """Every meaning of a term described, in full and briefly."""
    for source in MEANINGS:
        for row in read_rows(data / f"meanings/{source}.jsonl.gz"):
            meaning = {post: each["name"] for each in row["meanings"] for post in each["ids"]}
            meaning |= dict.fromkeys(row["other"], OTHER)
            sample = _sample(data / "streams" / row["stream"], row["term"], frozenset(meaning))
            large = [each for each in row["meanings"] if len(each["ids"]) >= FEWEST_POSTS]
            full = {each["name"]: each["description"] for each in large}
            brief = {each["name"]: each.get("brief") or _briefly(each) for each in large}
            yield Case(source, "full", sample, full, meaning)
            yield Case(source, "brief", sample, brief, meaning)


def read_weights(path: Path) -> Weights:
    return msgspec.json.decode(path.read_bytes(), type=Weights)


def use(fitted: Weights) -> None:
    """Makes the product use these weights in this process."""
    for name in Weights.__struct_fields__:
        setattr(shipped_weights(), name, getattr(fitted, name))


def _briefly(meaning: dict[str, str]) -> str:
    """As most people write them: "the sandwich chain", with no "Subway," before it."""
    return meaning["description"].partition(", ")[2] or meaning["description"]


@cache
def _sample(stream: Path, term: str, labelled: frozenset[str]) -> Sample:
    """The labelled posts, and more of the stream's up to `MOST_POSTS`."""
    rows = {
        row["id"]: row
        for folded, row in _rows(stream)
        if term in folded and row.get("term", term) == term
    }
    more = sorted(rows.keys() - labelled, key=lambda each: each[::-1])
    ids = sorted([*labelled, *more[: max(MOST_POSTS - len(labelled), 0)]])
    posts = [Post(each, rows[each]["text"], rows[each].get("author")) for each in ids]
    return Sample(f"{term}-{zlib.crc32(' '.join(ids).encode()):x}".replace("/", ""), term, posts)


@cache
def _rows(stream: Path) -> list[tuple[str, dict[str, str]]]:
    return [(row["text"].lower(), row) for row in read_rows(stream)]
