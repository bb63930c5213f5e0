"""Made-up posts whose meanings are plain, with deletions and broken messages among them."""

import json
import random
import threading
from collections import deque
from contextlib import contextmanager
from functools import cache

TERMS = ("jaguar", "apple")
FLAGS = ("--method", "paper", "--term", "jaguar", "--term", "apple")


@cache
def vocabulary(meaning):
    pick = random.Random(meaning).choice
    return ["".join(pick("bdfgklmnprtvz") + pick("aeiou") for _ in range(4)) for _ in range(30)]


def meaning_of(label):
    return label.get("url", label["id"]).rpartition("/")[0]


class Traffic:
    """Each id starts with its post's meaning, which the text does not name.

    `repeats` is the share of messages that bring a recent post again, deleted or not, with any
    terms and any meaning. Their `url` starts with that meaning.
    """

    def __init__(self, meanings=("cat", "car"), repeats=0):
        self.meanings, self._random, self.made = meanings, random.Random(7), 0
        self._recent, self._earlier, self.repeats = deque(maxlen=50), deque(maxlen=150), repeats

    def post(self):
        meaning, number = self._random.choice(self.meanings), self.made
        self.made += 1
        words = self._random.sample(vocabulary(meaning), 7)
        for term in self._random.choices([TERMS[:1], TERMS[1:], TERMS, ()], [9, 9, 1, 1])[0]:
            words.insert(3, self._random.choice([term, term.title(), f"#{term.title()}"]))
        return {"id": f"{meaning}/{number}", "text": " ".join(words), "author": f"user{number}"}

    def posts(self, how_many):
        return [self.post() for _ in range(how_many)]

    def messages(self, how_many):
        return [self._message() for _ in range(how_many)]

    def lines(self, how_many):
        return b"".join(as_bytes(each) + b"\n" for each in self.messages(how_many))

    def _message(self):
        chance = self._random.random()
        if chance < 0.01:
            return b'{"id": "cut off", "text": "jaguar'
        if chance < 0.03 and self._recent:
            return {"id": self._recent.popleft(), "status": "deleted"}
        post = self.post()
        if chance > 1 - self.repeats and self._earlier:
            return post | {"id": self._random.choice(self._earlier), "url": post["id"]}
        self._recent.append(post["id"])
        self._earlier.append(post["id"])
        return post


def as_bytes(message):
    return json.dumps(message).encode() if isinstance(message, dict) else message


@contextmanager
def repeating(action, seconds):
    """Does it again and again on a thread, until the block ends."""
    done = threading.Event()

    def repeat():
        while not done.wait(seconds):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
