"""Posts from Bluesky: Jetstream events of both versions, and the app's post views."""

from operator import attrgetter
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from streamproc.posts.checks import MAX_NAME, MAX_TEXT, joined, unseen_tags
from streamproc.posts.record import Attached, Deletion, Post, UnreadableError
from streamproc.posts.times import first_time

COLLECTION = "app.bsky.feed.post"
# An account that is only deactivated keeps its posts: it also is while it moves to another server.
_GONE = ("deleted", "takendown", "suspended")

_alt_of = attrgetter("alt")

# Short enough for an id or link made of two of them to be within the limit.
Part = Annotated[str, Meta(max_length=MAX_NAME // 2 - 50)]


class Reference(Struct, gc=False):
    uri: Annotated[str, Meta(min_length=1, max_length=MAX_NAME)] | None = None


class Reply(Struct, gc=False):
    parent: Reference | None = None


class Image(Struct, gc=False):
    alt: str | None = None


class Card(Struct, gc=False):
    title: str | None = None
    description: str | None = None


class Embed(Struct, gc=False):
    """A video has its own `alt`, a gallery has `items`, and a quote has the rest under `media`."""

    alt: str | None = None
    images: list[Image] | None = None
    items: list[Image] | None = None
    external: Card | None = None
    media: "Embed | None" = None


class Record(Struct, gc=False, rename="camel"):
    text: Annotated[str, Meta(max_length=MAX_TEXT)] | None = None
    created_at: Any = None
    langs: list[Part] | None = None
    reply: Reply | None = None
    embed: Embed | None = None
    tags: list[str] | None = None


class Account(Struct, gc=False):
    active: bool = True
    status: str | None = None


class Commit(Struct, gc=False):
    """A v1 event's `commit`, or a v2 event's `payload`, which also has the `did` and `time`."""

    operation: str | None = None
    collection: str | None = None
    rkey: Part | None = None
    record: Record | None = None
    did: Part | None = None
    time: str | None = None
    account: Account | None = None


class Event(Struct, gc=False):
    did: Part | None = None
    time_us: int | float | str | None = None
    commit: Commit | None = None
    payload: Commit | None = None
    account: Account | None = None


def from_event(event: Event) -> Post | Deletion | None:
    """What a Jetstream event does to a post or an account, or None if nothing."""
    commit = event.commit or event.payload
    if account := event.account or (commit and commit.account):
        did, time = event.did or (commit and commit.did), event.time_us or (commit and commit.time)
        is_gone = not account.active and account.status in _GONE
        return (
            Deletion.of_account(did, first_time(time, day_first=True)) if did and is_gone else None
        )
    if commit is None or commit.collection != COLLECTION:
        return None
    did = event.did or commit.did
    if not did or not commit.rkey:
        raise UnreadableError("a Jetstream event without its did or rkey")
    uri = f"at://{did}/{COLLECTION}/{commit.rkey}"
    if commit.operation == "delete":
        return Deletion(uri)
    url = f"https://bsky.app/profile/{did}/post/{commit.rkey}"
    return _post(uri, commit.record, did, event.time_us or commit.time, url)


def from_decoded_event(event: dict[str, Any]) -> Post | Deletion | None:
    # Other collections have records of their own shapes, which are not ours to check.
    commit = event.get("commit") or event.get("payload") or {}
    if commit.get("collection") != COLLECTION and "account" not in event | commit:
        return None
    _drop_malformed_attachments(commit.get("record"))
    return from_event(msgspec.convert(event, Event))


def from_view(view: dict[str, Any]) -> Post | None:
    """A post view, or a record as a repository lists it. None for a record of another kind."""
    did, collection, rkey = view["uri"].removeprefix("at://").split("/")
    if collection != COLLECTION:
        return None
    _drop_malformed_attachments(found := view.get("record") or view.get("value"))
    record = msgspec.convert(found, Record)
    author = (view.get("author") or {}).get("handle") or did
    url = f"https://bsky.app/profile/{did}/post/{rkey}"
    post = _post(view["uri"], record, author, view.get("indexedAt"), url)
    post.author_id = None if author == did else did
    return post


def _post(uri: str, record: Record | None, author: str, seen: Any, url: str) -> Post:
    if record is None or record.text is None:
        raise UnreadableError("a Bluesky post without text")
    reply = record.reply
    return Post(
        uri,
        record.text,
        author,
        first_time((record.created_at, seen), day_first=True),
        record.langs[0] or None if record.langs else None,
        url,
        reply.parent.uri if reply and reply.parent else None,
        None,
        None,
        _attached(record) if record.embed or record.tags else None,
    )


def _attached(record: Record) -> Attached | None:
    found: Attached = {}
    if embed := record.embed and (record.embed.media or record.embed):
        if card := embed.external:
            if text := joined((card.title, card.description)):
                found["card"] = text
        elif text := joined(map(_alt_of, embed.images or embed.items or (embed,))):
            found["alt"] = text
    if record.tags and (text := unseen_tags(record.tags, record.text or "")):
        found["tags"] = text
    return found or None


def _drop_malformed_attachments(record: Any) -> None:
    """Any app may write a record, and a post can do without these parts."""
    for key in ("embed", "tags") if isinstance(record, dict) else ():
        try:
            msgspec.convert({key: record.get(key)}, Record)
        except msgspec.ValidationError:
            del record[key]
