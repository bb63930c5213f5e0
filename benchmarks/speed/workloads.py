"""Long streams made from a short one. No text comes twice, so that no cache can flatter a run."""

import random
from itertools import count, cycle, islice

import msgspec
import wordfreq
from msgspec.structs import replace

from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.model import Model


def lengthened(posts, size, first_id=0):
    """Repeats the posts with new ids. In each repeat a post gains a random word."""
    words, choose = wordfreq.top_n_list("en", 50_000)[5_000:], random.Random(first_id).choice
    for at, post in enumerate(islice(cycle(posts), size)):
        text = post.text if first_id + at < len(posts) else f"{post.text} {choose(words)}"
        yield replace(post, id=f"{10**18 + first_id + at}", text=text)


def firehose(posts, others, terms, size):
    """One post in a hundred holds a term."""
    held = set(TermMatcher([Model(term) for term in terms]).match(others).post.tolist())
    others = [post for at, post in enumerate(others) if at not in held]
    noise = lengthened(others, size, first_id=2 * size)
    wanted = cycle(posts)
    for at, post in zip(count(), noise):
        yield post if at % 100 else replace(next(wanted), id=post.id)


def more_terms(terms, size):
    """Fills the list up with words too rare to add many matches."""
    rare = [word for word in wordfreq.top_n_list("en", 150_000)[100_000:] if word.isalpha()]
    return [*terms, *random.Random(0).sample([w for w in rare if len(w) > 4], size - len(terms))]


def write(path, posts):
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(post) + b"\n" for post in posts)
    return path
