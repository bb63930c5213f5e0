"""Links each batch's mentions, with the profiles that all workers share."""

from collections import Counter
from collections.abc import Sequence

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.entities.linking.linker import Linker
from streamproc.entities.linking.profiles import (
    ProfileKeeper,
    author_key,
    profile_keys,
    profile_updates,
)
from streamproc.entities.record import Links
from streamproc.posts.record import Deletion, Post
from streamproc.store.database import Database
from streamproc.store.profiles import count_entities, read_profiles, write_profiles


class StreamLinker:
    def __init__(self, database: Database, kb: str) -> None:
        self._database, self._linker = database, Linker(KnowledgeBase(kb))

    def link(self, posts: Sequence[Post]) -> list[Links]:
        return self._linker.link(posts, read_profiles(self._database, profile_keys(posts)))

    def remember(
        self, posts: Sequence[Post], links: Sequence[Links], deletions: Sequence[Deletion]
    ) -> None:
        updates, keeper = profile_updates(posts, links), ProfileKeeper()
        # An account may be deleted by its lasting id, so that leads to its handles' profiles.
        for post in posts:
            if post.author and post.author_id and f"post:{post.id}" in updates:
                updates.setdefault(f"account:{post.author_id}", {})[author_key(post.author)] = 1
        keeper.add(read_profiles(self._database, updates))
        keeper.add(updates)
        gone = [f"post:{deletion.id}" for deletion in deletions]
        gone += [author_key(each.account) for each in deletions if each.account]
        profiles, accounts = keeper.read(updates), [x.id for x in deletions if x.account]
        handles = {**read_profiles(self._database, accounts), **keeper.read(accounts)}
        gone += [*handles, *(key for keys in handles.values() for key in keys)]
        write_profiles(self._database, profiles, gone)
        entities = Counter(each.entity for post in links for each in post.mentions if each.entity)
        count_entities(self._database, entities)
