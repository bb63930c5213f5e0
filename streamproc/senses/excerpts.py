"""The part of a post that is kept for learning about one of its terms."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.labelling.matches import Matches

LONGEST_TEXT, SHORTEST_EXCERPT = 2000, 200
# A post is kept once for each of its terms, which share this many characters.
_FOR_ALL_TERMS = 10 * LONGEST_TEXT


def excerpts(matches: Matches, rows: Sequence[int]) -> list[Post]:
    """These matches' posts, without kept fields, and with a long text cut around the term."""
    places = matches.post[rows]
    terms = np.bincount(matches.post)[places]
    lengths = (_FOR_ALL_TERMS // terms).clip(SHORTEST_EXCERPT, LONGEST_TEXT).tolist()
    posts = map(matches.posts.__getitem__, places.tolist())
    return [
        replace(post, text=_around(matches, row, length), attached=None, fields=None)
        if len(post.whole_text if post.attached else post.text) > length
        else post
        if post.fields is None
        else replace(post, fields=None)
        for post, row, length in zip(posts, rows, lengths, strict=True)
    ]


def _around(matches: Matches, row: int, length: int) -> str:
    characters, post = matches.words.characters, matches.post[row]
    first, after = characters.post_starts[post], characters.post_starts[post + 1] - 1
    middle = (matches.start[row] + matches.end[row]) // 2
    start = max(first, min(middle - length // 2, after - length))
    end = min(after, start + length)
    # Half a word would be learnt as a word.
    text = characters.written
    if start > first:
        start = text.find(" ", start - 1, matches.start[row]) + 1 or start
    if end < after and (space := text.rfind(" ", matches.end[row], end + 1)) > 0:
        end = space
    return text[start:end]
