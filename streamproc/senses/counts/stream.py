"""What has been counted of a term's stream, beyond its sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from streamproc.posts.record import Post
from streamproc.text.arrays import Floats


@dataclass(frozen=True, slots=True)
class KeywordCounts:
    """Posts that held each keyword, and each pair of keywords in alphabetical order.

    A word is counted only while it is a keyword, so `watched` gives the number of posts that each
    count is out of. A pair's count is out of the smaller of its words' two numbers. A phrase is
    named by the digits of its 64-bit key. `weights` says how many posts of the stream
    each sampled post stands for, by its id.
    """

    words: dict[str, int] = field(default_factory=dict)
    pairs: dict[tuple[str, str], int] = field(default_factory=dict)
    watched: dict[str, int] = field(default_factory=dict)
    phrases: dict[str, int] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)

    def weights_of(self, posts: Sequence[Post]) -> Floats:
        """A post that was not drawn, such as an answered one, stands for itself."""
        return np.array([self.weights.get(post.id, 1) for post in posts], np.float32)
