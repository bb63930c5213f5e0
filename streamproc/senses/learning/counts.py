"""What the stream has counted about a term's keywords, beyond its sample."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class KeywordCounts:
    """Posts that held each keyword, and each pair of keywords in alphabetical order.

    A word is counted only while it is a keyword, so `watched` gives the number of posts that each
    count is out of. A pair's count is out of the smaller of its words' two numbers.
    """

    words: dict[str, int] = field(default_factory=dict)
    pairs: dict[tuple[str, str], int] = field(default_factory=dict)
    watched: dict[str, int] = field(default_factory=dict)
