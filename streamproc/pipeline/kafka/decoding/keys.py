"""What a message's key says of its post."""

from bisect import bisect
from collections.abc import Callable, Sequence
from typing import Any

from confluent_kafka import Message

from streamproc.posts.checks import NO_ID, deleted_id
from streamproc.posts.formats.json.envelopes import id_in_key
from streamproc.posts.record import Batch, Deletion, UnreadableError

_INTEGER_BYTES = (4, 8)
# A tombstone directly follows its delete, but other partitions' batches may come between them.
_DELETES_KEPT = 20_000


class Keys:
    """`key_of` gives a message's key, as JSON if it has a schema."""

    def __init__(self, key_of: Callable[[Message], bytes | None], are_ids: bool) -> None:
        self._key_of, self._are_ids = key_of, are_ids
        self._latest: tuple[Message, str] | None = None  # a message with a key, and its post's id
        self._deletes: dict[str, None] = {}  # ids that messages with a value deleted, oldest first

    def apply(self, batch: Batch, messages: Sequence[Message], places: list[int]) -> None:
        """Turns tombstones, and changes that name no row, from dead letters into deletions.

        A change log such as Debezium's follows each delete with a tombstone, which is passed over.
        `places` has the index of each post's message.
        """
        if self._are_ids:
            for post, at in zip(batch.posts, places, strict=True):
                post.id = self._id_in(messages[at]) or post.id
        if places and messages[places[-1]].key():
            self._latest = messages[places[-1]], batch.posts[-1].id
        if len(self._deletes) > 2 * _DELETES_KEPT:
            self._deletes = dict.fromkeys(list(self._deletes)[-_DELETES_KEPT:])
        self._deletes |= dict.fromkeys([each.id for each in batch.deletions])
        letters, batch.dead_letters = batch.dead_letters, []
        for letter in letters:
            message = messages[letter.place]
            if message.key() and (message.value() is None or letter.reason == NO_ID):
                if not (id := self._id_in(message)):
                    letter.reason = "a deletion whose key holds no id"
                elif message.value() is None and id in self._deletes:
                    continue
                elif self._latest and self._id_in(self._latest[0]) != self._latest[1]:
                    # An author's number, say, would delete whichever post has the same.
                    letter.reason = "a deletion by key, where keys are not the posts' ids"
                else:
                    _insert(batch, Deletion(id), bisect(places, letter.place))
                    if message.value() is not None:
                        self._deletes[id] = None
                    continue
            batch.dead_letters.append(letter)

    def _id_in(self, message: Message) -> str | None:
        return _id_of(self._key_of(message))


def _insert(batch: Batch, deletion: Deletion, posts_before: int) -> None:
    at = bisect(batch.deleted_at, posts_before)
    batch.deletions.insert(at, deletion)
    batch.deleted_at.insert(at, posts_before)


def _id_of(key: bytes | None) -> str | None:
    """A key may be text, JSON, or an integer as Kafka's own serialisers write it."""
    if not key:
        return None
    text = key.decode(errors="replace")
    found: Any = None
    if text.replace("\n", "").isprintable() and "\ufffd" not in text:
        found = id_in_key(text[1:-1] if text[0] == text[-1] == '"' else text)
    elif len(key) in _INTEGER_BYTES:
        found = int.from_bytes(key, signed=True)
    try:
        return deleted_id(found)
    except UnreadableError:
        return None
