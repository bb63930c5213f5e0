"""Seeded posts about "jaguar", put together from model-written lists of words."""

import random
from collections import Counter

from streamproc.learning.refit import refit
from streamproc.posts.record import Post
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings

WORDS = {
    "car": "engine wheels diesel dealer sedan gearbox brakes horsepower driving tyres coupe garage"
    " mileage petrol chassis steering turbo motorway convertible mechanic",
    "cat": "jungle prey rainforest predator wildlife cubs habitat leopard zoo paws hunting fur"
    " claws species animal monkeys deer endangered feline forest",
    "team": "quarterback touchdown coach playoffs stadium roster linebacker defense kickoff nfl"
    " football receiver offense halftime league fumble referee rookie scored punt",
    "guitar": "guitar amplifier strings chords fender pickups riff band bass tuning fretboard"
    " acoustic concert guitarist melody pedal album drummer solo song",
    "recall": "recall airbag vehicles faulty dealership automaker seatbelt ignition cars brakes"
    " steering defect suv drivers engine",
}
FILLER = "the a and of with is this my for in"


def posts(meaning, count, seed=0, words=None, filler=FILLER, joiner=" ", length=5):
    """Each id starts with the meaning."""
    chance, vocabulary = random.Random(f"{meaning}{seed}"), (words or WORDS[meaning]).split()
    made = []
    for at in range(count):
        parts = ["Jaguar", *chance.sample(vocabulary, length), *chance.sample(filler.split(), 3)]
        chance.shuffle(parts)
        made.append(Post(f"{meaning}-{seed}-{at}", joiner.join(parts), f"{meaning}{seed}_{at}"))
    return made


def mixed(seed=0, **counts):
    made = [post for meaning, count in counts.items() for post in posts(meaning, count, seed)]
    return random.Random(seed).sample(made, len(made))


def fit(sample, model=None, counts=None, suggestions=(), **settings):
    return refit(model or Model("jaguar"), sample, Settings(**settings), counts, suggestions)


def label(model, text):
    (only,) = Labeller([model]).label([Post("1", text)])
    return only


def sense_of(model, sample, field="sense"):
    """The sense that at least nine in ten of the posts get."""
    found = Counter(getattr(each, field) for each in Labeller([model]).label(sample))
    [(sense, count)] = found.most_common(1)
    assert sense, found
    assert count >= 0.9 * len(sample), found
    return sense


def senses_of(model, *meanings, field="sense"):
    """Of posts that the model has not seen."""
    return [sense_of(model, posts(meaning, 40, seed=99), field) for meaning in meanings]
