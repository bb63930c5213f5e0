"""Seeded posts about "jaguar", put together from model-written lists of words."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import wordfreq
from msgspec.structs import replace

from streamproc.learning.classifier import _common_words
from streamproc.learning.refit import refit
from streamproc.posts.record import Post
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.text.keys import keys_of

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
SHOWS = (
    "episode season series premiere channel viewers show drama comedy finale actor cast sitcom"
    " ratings broadcast trailer"
)
# Words of the car, words of the animal, and function words.
LANGUAGES = {
    "es": (
        "coche motor ruedas gasolina conducir frenos carretera vehículo conductor velocidad camión",
        "selva bosque animal caza especie salvaje naturaleza gato tigre monos árboles",
        "el la de que y en un con para los",
    ),
    "de": (
        "auto motor reifen benzin fahren bremsen autobahn fahrzeug fahrer wagen werkstatt",
        "wald tier jagd katze natur wild zoo tiger affen bäume beute",
        "der die das und mit ist ein nicht auf den",
    ),
    "ru": (
        "машина двигатель колеса бензин водитель автомобиль скорость дорога мотор авто гараж",
        "лес животное охота кошка природа зверь тигр деревья животных леса волк",
        "и в на не это что с как по но",
    ),
    "zh": (
        "汽车 发动机 轮胎 汽油 驾驶 司机 车辆 速度 公路 引擎 轿车",
        "森林 动物 野生 狩猎 老虎 自然 物种 猴子 丛林 动物园 狮子",
        "的 了 是 在 和 我 也 这 就 都",
    ),
    "ja": (
        "自動車 エンジン タイヤ ガソリン 運転 ブレーキ 道路 車両 速度 ドライブ 燃料",
        "森林 動物 野生 狩り 自然 猫 猿 ライオン ジャングル 生物 虎",
        "の は が を に と で も です から",
    ),
    "th": (
        "รถยนต์ เครื่องยนต์ ล้อ น้ำมัน ขับ เบรก ถนน ความเร็ว รถ ยาง เกียร์",
        "ป่า สัตว์ ล่า เสือ ธรรมชาติ แมว ลิง ต้นไม้ ช้าง เหยื่อ นก",
        "ที่ และ ของ ใน เป็น มี ได้ ให้ ไม่ กับ",
    ),
}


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


def with_phrase(phrase, count, seed=0, words=SHOWS, **options):
    """Posts that differ from the others of these words in nothing but how they write the term."""
    made = posts(phrase, count, seed, words, length=7, **options)
    return [replace(post, text=post.text.replace("Jaguar", phrase)) for post in made]


def everyday_words(start, end):
    """Unrelated words that have vectors."""
    words = wordfreq.top_n_list("en", end)[start:]
    return np.array(words)[np.isin(keys_of(words), _common_words("en")[0])].tolist()


def written_in(language, count, seed=0):
    car, cat, filler = LANGUAGES[language]
    joiner = "" if language in ("zh", "ja", "th") else " "
    return [
        posts(f"{language}{at}", count, seed, words, filler, joiner, length=4)
        for at, words in enumerate([car, cat])
    ]


def among_like_posts():
    """The posts of a network, and a few with a person's name that are otherwise like them."""
    words = " ".join([SHOWS, *everyday_words(1000, 1030)])
    return with_phrase("Jaguar", 300, words=words), with_phrase("Megan Jaguar", 12, words=words)


def in_other_script(language, name):
    """As `among_like_posts`, in another language."""
    cars, _, filler = LANGUAGES[language]
    words = " ".join([cars, cars, *wordfreq.top_n_list(language, 1040)[1000:]])
    options = {"words": words, "filler": filler, "joiner": " " * name.endswith(" ")}
    return with_phrase("Jaguar", 200, **options), with_phrase(f"{name}Jaguar", 12, **options)


def with_borrowed_words(common, rare):
    """The posts of a common meaning, and a few of a rare one that each hold one of its words."""
    pairs = zip(posts(rare, 12, length=4), WORDS[common].split(), strict=False)
    return posts(common, 300), [replace(post, text=f"{post.text} {word}") for post, word in pairs]


def thirty_posts():
    """Fifteen whole sentences for each of two meanings."""
    lines = (Path(__file__).parent / "tiny_two_meanings.jsonl").read_text().splitlines()
    sample = [Post(**json.loads(line)) for line in lines]
    return sample[::2], sample[1::2]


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
