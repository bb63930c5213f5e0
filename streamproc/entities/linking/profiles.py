"""Context for a post: the entities of the post it replies to, of its hashtags and of its author.

Nothing here knows where profiles are stored. A caller reads those that `profile_keys` names, hands
them to the linker, and adds `profile_updates` afterwards.
"""

from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter

import regex

from streamproc.entities.record import Links, Profiles
from streamproc.posts.record import Post
from streamproc.text.folding import fold

PROFILE_SIZE = 50  # entities
SURE_ENOUGH = 0.4  # the confidence from which a mention enters profiles
_CONTEXT_SIZE = 4  # entities
_MOST_HASHTAGS = 5
_HASHTAG = regex.compile(r"#(?<![\p{Lu}\p{Ll}\d&/]#)(?=\w*?\p{L})\w{1,100}")


def profile_keys(posts: Iterable[Post]) -> list[str]:
    """The profiles that linking these posts reads."""
    keys = (key for post in posts for key in _shared_keys(post) + _parent_key(post))
    return list(dict.fromkeys(keys))


def profile_updates(posts: Sequence[Post], links: Sequence[Links]) -> dict[str, dict[str, int]]:
    """What these posts add to profiles. An entity counts once a post."""
    updates: dict[str, dict[str, int]] = {}
    for post, found in zip(posts, links, strict=True):
        sure = [m.entity for m in found.mentions if m.entity and m.confidence >= SURE_ENOUGH]
        for key in [*_shared_keys(post), f"post:{post.id}"] if sure else ():
            profile = updates.setdefault(key, {})
            for title in dict.fromkeys(sure):
                profile[title] = profile.get(title, 0) + 1
    return updates


def author_key(author: str) -> str:
    return f"@{author.removeprefix('@').lower()}"


class Context:
    """Profiles while a batch is linked, with the entities of its earlier posts added.

    So a reply finds the post it answers even when both are in one batch.
    """

    def __init__(self, profiles: Profiles) -> None:
        self._stored = profiles
        self._current: dict[str, dict[str, float]] = {}

    def around(self, post: Post, own: Sequence[str]) -> list[tuple[str, float]]:
        """The main entities around the next post, with weights below 1. `own` are the post's."""
        current, shared, weights = self._current, _shared_keys(post), dict[str, float]()
        for key in shared + _parent_key(post):
            if key not in current:
                current[key] = dict(self._stored.get(key, {}))
            largest = _largest(current[key], _CONTEXT_SIZE)
            for title, count in largest:
                weights[title] = max(weights.get(title, 0), count / (largest[0][1] + 1))
        if own:
            counts = current[f"post:{post.id}"] = dict.fromkeys(own, 1.0)
            for key in shared:
                current[key] = _added(current[key], counts)
        return _largest(weights, _CONTEXT_SIZE)


class ProfileKeeper:
    """Keeps profiles in memory. Past `most` of a kind, the one longest unchanged goes."""

    def __init__(self, most: int = 50_000) -> None:
        self._most = most
        # Apart, or the flood of posts would push out every hashtag and author.
        self._posts = OrderedDict[str, dict[str, float]]()
        self._shared = OrderedDict[str, dict[str, float]]()

    def read(self, keys: Iterable[str]) -> Profiles:
        return {key: kept[key] for key in keys if key in (kept := self._repository(key))}

    def add(self, updates: Profiles) -> None:
        for key, counts in updates.items():
            kept = self._repository(key)
            kept[key] = _added(kept.pop(key, {}), counts)
            if len(kept) > self._most:
                kept.popitem(last=False)

    def forget(self, post_ids: Iterable[str]) -> None:
        for post_id in post_ids:
            self._posts.pop(f"post:{post_id}", None)

    def _repository(self, key: str) -> OrderedDict[str, dict[str, float]]:
        return self._posts if key.startswith("post:") else self._shared


def _added(profile: dict[str, float], counts: Mapping[str, float]) -> dict[str, float]:
    """Add to a profile. A full one is halved, so that new entities can gain a place."""
    for title, count in counts.items():
        profile[title] = profile.get(title, 0) + count
    if len(profile) > PROFILE_SIZE:
        return {title: count / 2 for title, count in _largest(profile, PROFILE_SIZE // 2)}
    return profile


def _largest(counts: Mapping[str, float], most: int) -> list[tuple[str, float]]:
    return sorted(counts.items(), key=itemgetter(1), reverse=True)[:most]


def _shared_keys(post: Post) -> list[str]:
    hashtags = _HASHTAG.findall(post.text)[:_MOST_HASHTAGS] if "#" in post.text else []
    author = [author_key(post.author)] if post.author else []
    return [*dict.fromkeys(map(_folded, hashtags)), *author]


def _parent_key(post: Post) -> list[str]:
    return [f"post:{post.reply_to}"] if post.reply_to else []


_folded = lru_cache(10_000)(fold)
