"""Completes the posts of an X account's archive from the files that lie beside `tweets.js`."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, cast

from streamproc.posts.checks import checked
from streamproc.posts.formats.json.documents import Scanner
from streamproc.posts.formats.source import Source
from streamproc.posts.keeping import lookup
from streamproc.posts.platforms.twitter import unescape
from streamproc.posts.record import Batch, Post
from streamproc.posts.times import first_time

TWEETS = re.compile(r"(?:^|/)tweets?(?:-part\d+)?\.js$")
_START = re.compile(r"(?:@\w+\s+)*+(.{0,30})", re.S)  # A long reply lacks its leading mentions.
_SAME_TIME = timedelta(seconds=5)

File = Path | zipfile.Path


def completed(batches: Iterator[Batch], file: File) -> Iterator[Batch]:
    """Gives each post its author, and a long one all its text. Other files' posts pass through."""
    if not TWEETS.search(file.name):
        yield from batches
        return
    folder = cast(File, file.parent)
    accounts = _entries(folder / "account.js", "account.username", "account.accountId")
    author, account = next(accounts, (None, None))
    # A long post's entry does not name its tweet, so the two are paired by start and time.
    long_posts = defaultdict(list)
    notes = folder / "note-tweet.js"
    for text, time in _entries(notes, "noteTweet.core.text", "noteTweet.createdAt"):
        long_posts[_start(unescape(text))].append((first_time(time, True), unescape(text)))
    for batch in batches:
        for at, post in enumerate(batch.posts):
            if author and not post.author:
                post.author, post.author_id = author, account
                post.url = f"https://x.com/{author}/status/{post.id}"
            candidates = long_posts.get(_start(post.text), ())
            post.text = next((text for time, text in candidates if _is_at(post, time)), post.text)
            batch.posts[at] = checked(post, None)
        yield batch


def _entries(file: File, *names: str) -> Iterator[list[Any]]:
    """These fields of each entry that has them all, if there is such a file."""
    if file.is_file():
        with file.open("rb") as stream:
            values = Scanner(Source(cast(io.BufferedIOBase, stream))).values()
            for _, _, entry, _ in filter(None, values):
                found = [lookup(entry, name) for name in names]
                if all(isinstance(each, str) for each in found):
                    yield found


def _start(text: str) -> str:
    return "".join(_START.findall(text)[:1])


def _is_at(post: Post, time: str | None) -> bool:
    if not (post.time and time):
        return False
    return abs(datetime.fromisoformat(post.time) - datetime.fromisoformat(time)) <= _SAME_TIME
