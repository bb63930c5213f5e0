"""Which records of files a topic has been sent, as the notes in its digest topic say.

A note's key is its kind and the topic's id. Each kind's name has its format's number.
"""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from streamproc.posts.record import Deletion, Post
from streamproc.text.arrays import Codes, Keys
from streamproc.text.window import Window, hashes

Records = Sequence[Post | Deletion]
Note = tuple[bytes, bytes]

# A digest of each record that was new, each sent post's version, and how a file ended.
_DIGESTS, _VERSIONS, _FILES = b"1", b"versions-1", b"files-1"
_ROWS = {
    _DIGESTS: np.dtype("<u8"),
    _VERSIONS: np.dtype([("id", "<u8"), ("version", "<u4")]),
    _FILES: np.dtype([("path", "<u8"), ("records", "<u8"), ("digest", "<u8")]),
}
_ALL = 2**62


class SentRecords:
    """What the notes that it has taken in say.

    A file's end is the number of its records and their digest. `files` has each path's last end,
    and `ends` all that there have been. `unversioned` has the digests of what 0.2.0 sent.
    """

    def __init__(self, topic_id: str) -> None:
        self._topic_id = topic_id.encode()
        self.copies, self.versions, self.unversioned = Window(_ALL), Window(_ALL), Window(_ALL)
        self.files: dict[int, tuple[int, int]] = {}
        self.ends: set[tuple[int, int]] = set()

    def take_in(self, key: bytes, value: bytes) -> None:
        kind, _, topic_id = key.partition(b" ")
        if topic_id != self._topic_id or kind not in _ROWS:
            return
        rows = np.frombuffer(value, _ROWS[kind])
        if kind == _DIGESTS:
            self.copies.add(rows, _occurrences(rows, self.copies))
            if not self.versions:
                self.unversioned.add(rows, np.ones(len(rows), np.uint32))
        elif kind == _VERSIONS:
            self.versions.add(rows["id"], rows["version"])
        else:
            ends = {path: (size, digest) for path, size, digest in rows.tolist()}
            self.files |= ends
            self.ends.update(ends.values())

    def notes(self, sent: Records, new: Keys, most_bytes: int) -> Iterator[Note]:
        """For sending these records. `new` are the digests of those that the topic lacked."""
        posts = [each for each in sent if isinstance(each, Post)]
        versions = np.empty(len(posts), _ROWS[_VERSIONS])
        versions["id"], versions["version"] = _versions(posts)
        # Versions go first, so that only 0.2.0's digests come before all versions.
        for kind, rows in ((_VERSIONS, versions), (_DIGESTS, new.astype(_ROWS[_DIGESTS]))):
            step = most_bytes // rows.itemsize
            for at in range(0, len(rows), step):
                yield b"%b %b" % (kind, self._topic_id), rows[at : at + step].tobytes()

    def file_note(self, path: int, end: tuple[int, int]) -> Note:
        return b"%b %b" % (_FILES, self._topic_id), np.array((path, *end), _ROWS[_FILES]).tobytes()


class FileSending:
    """Decides which of one file's records the topic is sent.

    A record that the file holds three times is sent until the topic has had it three times. So a
    file that is sent in several attempts gives the same messages as one that is sent in one.

    A post that the topic has had may have been edited since. Then the file's last version of it is
    a change back, unless it is in a stretch that repeats an old export. That is what this path held
    when it was last sent or, for a new path or a pipe, what any file held. A stretch in which every
    record is a change back is a list of changes, and repeats only its own path.
    """

    def __init__(self, sent: SentRecords, path: str, is_live: bool = False) -> None:
        self._sent, self._path = sent, xxh3_64_intdigest(path.encode(errors="surrogateescape"))
        self._last_end = sent.files.get(self._path, (0, 0))
        self._old_ends = set(sent.ends) if is_live or not self._last_end[0] else {self._last_end}
        self._old_sizes = sorted({size for size, _ in self._old_ends})
        self.superseded = 0  # posts of an old export that have been edited since
        self._seen, self._size, self._digest = Window(_ALL), 0, xxh3_64()
        self._outdated: dict[str, Post] = {}

    def lacking(self, digests: Keys) -> list[bool]:
        """For the file's next records."""
        return list((_occurrences(digests, self._seen) > self._sent.copies.get(digests)).tolist())

    def passed(self, records: Records, digests: Keys) -> None:
        """Once those of the next records that were lacking have been sent."""
        self._seen.add(digests, _occurrences(digests, self._seen))
        cuts = [at for size in self._old_sizes if 0 < (at := size - self._size) < len(records)]
        for part in map(slice, [0, *cuts], [*cuts, None]):
            posts = [each for each in records[part] if isinstance(each, Post)]
            for post in posts if self._outdated else ():
                self._outdated.pop(post.id, None)
            last = list({post.id: post for post in posts}.values())
            self._outdated |= {post.id: post for post in self.differing(last)}
            self._size += len(digests[part])
            self._digest.update(digests[part].tobytes())
            is_export = self._end() == self._last_end or len(self._outdated) < self._size
            if is_export and self._end() in self._old_ends:
                self.superseded += len(self._outdated)
                self._outdated.clear()

    def is_past_old_ends(self) -> bool:
        return self._size >= max(self._old_sizes[-1:], default=0)

    def take_changed_back(self) -> list[Post]:
        posts, self._outdated = list(self._outdated.values()), {}
        return posts

    def differing(self, posts: Sequence[Post]) -> list[Post]:
        """Those of which the topic has last been sent another version.

        Release 0.2.0 noted no files, so any post that it sent may be from an old export.
        """
        ids, versions = _versions(posts)
        latest = self._sent.versions.get(ids)
        found = list(compress(posts, (latest > 0) & (latest != versions)))
        return list(compress(found, self._sent.unversioned.get(digests_of(found)) == 0))

    def end_notes(self) -> list[Note]:
        return (
            [] if self._end() == self._last_end else [self._sent.file_note(self._path, self._end())]
        )

    def _end(self) -> tuple[int, int]:
        return self._size, self._digest.intdigest()


def digests_of(records: Records) -> Keys:
    """An edited post is a new record, and so is an account's deletion at another time. The same
    post with other fields kept is not."""
    return hashes(
        f"{each.id}\0{each.time}\0{each.text}"
        if isinstance(each, Post)
        else f"{each.id}\0{each.time}"
        if each.time
        else each.id
        for each in records
    )


def _versions(posts: Sequence[Post]) -> tuple[Keys, Codes]:
    """The hash of each id, and one of the post that is never 0."""
    contents = hashes([f"{post.time}\0{post.whole_text}" for post in posts])
    return hashes([post.id for post in posts]), contents.astype(np.uint32) | np.uint32(1)


def _occurrences(digests: Keys, before: Window) -> Codes:
    """For each digest, how often it has come so far, this time included."""
    order = np.argsort(digests, kind="stable")
    found, ordered = before.get(digests), digests[order]
    found[order] += (np.arange(len(order)) - np.searchsorted(ordered, ordered) + 1).astype(
        np.uint32
    )
    return found
