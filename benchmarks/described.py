"""Terms whose meanings have descriptions and gold labels, for the benchmarks of descriptions.

DATA is a folder with `senses/weps3.jsonl.gz`, `senses/weps3_wanted.jsonl.gz`,
`meanings/tweets.jsonl.gz` and the streams that the last of them names, under `streams/`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from gold import f1_scores, holding, read_gold, read_posts, read_rows, sampled

from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Describe, edited
from streamproc.senses.corrections.record import OTHER
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings

FOLDS = 4
FEWEST_POSTS = 8  # of a meaning that is described and scored


@dataclass(frozen=True)
class Case:
    """`sample` is what `label` would learn from, and `posts` those that have a true `meaning`.

    `recorded` has a large language model's answers. `kind` is "wanted" for WePS-3, and else "all"
    or "one" meaning described.
    """

    kind: str
    term: str
    sample: list[Post]
    posts: list[Post]
    descriptions: dict[str, str]
    meaning: dict[str, str]
    fold: int = 0
    recorded: dict[str, str] = field(default_factory=dict)

    def model(self) -> Model:
        return edited(Model(self.term), [Describe(*each) for each in self.descriptions.items()])

    def truth(self, post: str) -> str:
        return self.meaning[post] if self.meaning[post] in self.descriptions else OTHER

    def only(self, name: str) -> "Case":
        return replace(self, kind="one", descriptions={name: self.descriptions[name]})

    def briefly(self) -> "Case":
        """As most people write them: "the sandwich chain", with no "Subway," before it."""
        brief = {name: text.partition(", ")[2] or text for name, text in self.descriptions.items()}
        return replace(self, descriptions=brief)

    def figures(self, names: dict[str, str | None]) -> dict[str, float]:
        """`names` has the name of each scored post's label."""
        posts = [post for post in names if post in self.meaning]
        truths = [self.truth(post) for post in posts]
        guesses = [names[post] if names[post] in self.descriptions else OTHER for post in posts]
        f1 = f1_scores(truths, guesses)
        if self.kind != "wanted":
            return {"meaning F1": fmean(f1.get(name, 0) for name in self.descriptions)}
        accuracy = {"accuracy": fmean(map(str.__eq__, truths, guesses))}
        return accuracy | ({"macro-F1": fmean(f1.values())} if self.recorded else {})


def read_cases(data: Path) -> list[Case]:
    """A term has one fold, whichever sets it is in."""
    cases = [*_wanted(data), *_meanings(data)]
    terms = sorted({case.term for case in cases})
    return [replace(case, fold=terms.index(case.term) % FOLDS) for case in cases]


def singly(cases: Iterable[Case], most: int = 3) -> list[Case]:
    """Each of a term's commonest meanings, described alone."""
    return [
        case.only(name)
        for case in cases
        if case.kind == "all"
        for name in list(case.descriptions)[:most]
    ]


def sample_of(term: str, posts: list[Post]) -> list[Post]:
    return sampled(Model(term), posts, Settings())[0]


def _wanted(data: Path) -> Iterator[Case]:
    golds = {gold.term: gold for gold in read_gold(data / "senses/weps3.jsonl.gz")}
    for row in read_rows(data / "senses/weps3_wanted.jsonl.gz"):
        gold = golds[row["term"]]
        meaning = {p: "wanted" if its == "related" else OTHER for p, its in gold.meaning.items()}
        recorded = dict.fromkeys(row.get("yes", ()), "wanted")
        recorded |= dict.fromkeys(row.get("no", ()), OTHER)
        described = {"wanted": row["description"]}
        sample = sample_of(gold.term, gold.posts)
        yield Case("wanted", gold.term, sample, gold.posts, described, meaning, recorded=recorded)


def _meanings(data: Path) -> Iterator[Case]:
    rows = list(read_rows(data / "meanings/tweets.jsonl.gz"))
    streams = {name: read_posts(data / "streams" / name) for name in {r["stream"] for r in rows}}
    for row in rows:
        meaning = {post: each["name"] for each in row["meanings"] for post in each["ids"]}
        meaning |= dict.fromkeys(row["other"], OTHER)
        posts = holding(row["term"], streams[row["stream"]])
        sample, posts = sample_of(row["term"], posts), [p for p in posts if p.id in meaning]
        described = {
            each["name"]: each["description"]
            for each in row["meanings"]
            if len(each["ids"]) >= FEWEST_POSTS
        }
        yield Case("all", row["term"], sample, posts, described, meaning)
