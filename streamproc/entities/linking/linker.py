"""Links the mentions in batches of posts."""

from collections.abc import Iterator, Sequence

from streamproc.entities.kb.knowledge_base import NONE, KnowledgeBase
from streamproc.entities.linking.lookup import Found, Lookup
from streamproc.entities.linking.paper import drop_isolated, look_up
from streamproc.entities.linking.profiles import Context
from streamproc.entities.linking.weighing import weigh_clues
from streamproc.entities.linking.weights import Weights, shipped_weights
from streamproc.entities.record import METHODS, Links, Mention, Profiles
from streamproc.errors import StreamprocError
from streamproc.posts.record import Post

_CHARACTERS_AT_ONCE = 200_000


class Linker:
    """Finds mentions by one of METHODS. It keeps nothing from one batch to the next."""

    def __init__(
        self, kb: KnowledgeBase, method: str = "default", weights: Weights | None = None
    ) -> None:
        if method not in METHODS:
            raise StreamprocError(f"There is no method {method!r}: use {', '.join(METHODS)}.")
        self.kb, self.method = kb, method
        self._weights = weights or shipped_weights()

    def link(self, posts: Sequence[Post], profiles: Profiles | None = None) -> list[Links]:
        """The links of each post. `profiles` holds what is known under `profile_keys(posts)`."""
        context, links = Context(profiles or {}), []
        for piece in _pieces(posts):
            links += self._link(piece, context)
        return links

    def _link(self, posts: Sequence[Post], context: Context) -> list[Links]:
        links = [Links(post.id, [], post.fields) for post in posts]
        lookup = Lookup(self.kb, [post.text for post in posts])
        spans, entities, confidences = self._find(lookup, posts, context)
        starts, ends = lookup.phrases.offsets(spans.first, spans.after)
        columns = (spans.post, starts, ends, entities, confidences.round(3))
        for at, start, end, entity, confidence in zip(*(c.tolist() for c in columns), strict=True):
            title = None if entity == NONE else self.kb.title(entity)
            mention = Mention(start, end, posts[at].text[start:end], title, confidence)
            links[at].mentions.append(mention)
        return links

    def _find(self, lookup: Lookup, posts: Sequence[Post], context: Context) -> Found:
        match self.method:
            case "lookup":
                return look_up(lookup)
            case "depth1":
                return drop_isolated(lookup, 1)
            case "depth2":
                return drop_isolated(lookup, 2)
        return weigh_clues(lookup, posts, context, self._weights)


def _pieces(posts: Sequence[Post]) -> Iterator[Sequence[Post]]:
    """Memory grows with the text that is linked at once, so a large batch goes in pieces."""
    start = size = 0
    for after, post in enumerate(posts, 1):
        size += len(post.text) + 1
        if size >= _CHARACTERS_AT_ONCE or after == len(posts):
            yield posts[start:after]
            start, size = after, 0
