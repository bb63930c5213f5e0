"""Linking from Python. The `link` command is built on it."""

from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any, Unpack, overload

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.entities.linking.linker import Linker
from streamproc.entities.linking.profiles import ProfileKeeper, profile_keys, profile_updates
from streamproc.entities.record import Links, Mention
from streamproc.posts.record import Batch
from streamproc.posts.values import Columns, FrameLike, PostLike, as_frame, options_for, read_any

_COLUMNS = {
    "mention": ("text", str),
    "start": ("start", int),
    "end": ("end", int),
    "entity": ("entity", str),
    "confidence": ("confidence", float),
}


class Entities:
    """Links posts against the knowledge base in a folder. Earlier posts are context for later ones.

    Use it from one thread at a time.
    """

    def __init__(self, kb: str | Path, method: str = "default") -> None:
        self._linker, self._keeper = Linker(KnowledgeBase(kb), method), ProfileKeeper()

    @overload
    def link(self, posts: FrameLike, **columns: Unpack[Columns]) -> Any: ...

    @overload
    def link(
        self, posts: Iterable[PostLike] | PostLike, **columns: Unpack[Columns]
    ) -> list[Links]: ...

    def link(self, posts: Any, **columns: Unpack[Columns]) -> Any:
        """The mentions of each post, in the order of the posts.

        A frame or series gives a frame with every row, repeated for each of its mentions.
        """
        options = options_for(columns)
        if (frame := as_frame(posts, options)) is None:
            return [links for batch in read_any(posts, options) for links in self.link_batch(batch)]
        mentions, rows = list[Mention](), list[int]()
        for batch, own_rows in frame.batches():
            for row, links in zip(own_rows, self.link_batch(batch), strict=True):
                mentions += links.mentions
                rows += [row] * len(links.mentions)
        found = {
            name: (kind, list(map(attrgetter(field), mentions)))
            for name, (field, kind) in _COLUMNS.items()
        }
        return frame.beside(rows, found, "mention_")

    def link_batch(self, batch: Batch) -> list[Links]:
        """The same for a batch from the readers."""
        keeper = self._keeper
        links = self._linker.link(batch.posts, keeper.read(profile_keys(batch.posts)))
        keeper.add(profile_updates(batch.posts, links))
        keeper.forget(deletion.id for deletion in batch.deletions)
        return links
