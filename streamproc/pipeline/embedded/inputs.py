"""Chooses the kind of input that a name stands for."""

import os
import stat

from streamproc.pipeline.embedded.feed import FeedInput
from streamproc.pipeline.embedded.file import FileInput
from streamproc.pipeline.embedded.pipe import PipeInput
from streamproc.pipeline.embedded.source import Input
from streamproc.posts.record import ReadOptions
from streamproc.services.feeds.feed import FEEDS


def open_input(name: str, feed_url: str | None, reading: ReadOptions, drain: bool) -> Input:
    """`name` is a feed, a path, or "-" for standard input. Raises OSError for a missing file."""
    if name in FEEDS:
        return FeedInput(name, feed_url, reading)
    if name != "-" and stat.S_ISREG(os.stat(name).st_mode):
        return FileInput(name, reading, drain)
    return PipeInput(name, reading)
