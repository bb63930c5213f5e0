"""Linking from Python. The `link` command is built on it."""

from collections.abc import Iterable
from pathlib import Path

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.entities.linking.linker import Linker
from streamproc.entities.linking.profiles import ProfileKeeper, profile_keys, profile_updates
from streamproc.entities.record import Links
from streamproc.posts.record import Batch
from streamproc.posts.values import PostLike, read_values


class Entities:
    """Links posts against the knowledge base in a folder. Earlier posts are context for later ones.

    Use it from one thread at a time.
    """

    def __init__(self, kb: str | Path, method: str = "default") -> None:
        self._linker, self._keeper = Linker(KnowledgeBase(kb), method), ProfileKeeper()

    def link(self, posts: Iterable[PostLike]) -> list[Links]:
        """The mentions of each post, in the order of the posts."""
        return [links for batch in read_values(posts) for links in self.link_batch(batch)]

    def link_batch(self, batch: Batch) -> list[Links]:
        """The same for a batch from the readers."""
        keeper = self._keeper
        links = self._linker.link(batch.posts, keeper.read(profile_keys(batch.posts)))
        keeper.add(profile_updates(batch.posts, links))
        keeper.forget(deletion.id for deletion in batch.deletions)
        return links
