"""How senses are learnt."""

from dataclasses import dataclass

from streamproc.senses.model import MethodName

MIN_POSTS = 30  # a term with fewer gets no model
ENOUGH_POSTS = 2 * MIN_POSTS  # for two meanings to show; from fewer, one sense proves nothing
SMALLEST_TOPIC = 4  # in posts


@dataclass(frozen=True, slots=True)
class Settings:
    """`keywords` is the method's own number when None. `background` is a file of random posts'
    words, counted: word to the share of posts that hold it. `kb` is the folder of the knowledge
    base that senses are named after."""

    method: MethodName = "refined"
    keywords: int | None = None
    keywords_per_round: int = 10
    removed_per_round: int = 1
    sample_size: int = 2000
    seed: int = 0
    background: dict[str, float] | None = None
    kb: str | None = None
