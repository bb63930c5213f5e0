import json
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.errors import StreamprocError
from streamproc.text.terms import PhraseFinder, check_phrase, distinct_terms, find_term, term_key
from streamproc.text.words import Characters

HOLDS = {
    "apple": [
        "apple", "APPLE!", "Apple's", "an apple-green car", "#apple", "#AppleWatch", "#MyApple",
        "@apple_support", "@the_apple", "#apple2026", "$APPLE", "&quot;apple&quot;", "🍎apple🍎",
        "买了Apple手机", "Apple의", "apple.com", "Apple:https://example.com",
    ],
    "fox": ["@JamieFox", "#FOXNews", "#FOXnews", "fox5"],
    "the script": ["The Script", "the  script", "the\nscript", "#TheScript", "@the_script"],
    "ac/dc": ["AC/DC rocks", "#ACDC", "@acdc_live"],
    "jaguar": [
        "🅹🅰️🅶🆄🅰️🆁", "🅙🅐🅖🅤🅐🅡", "ⓙⓐⓖⓤⓐⓡ", "⒥⒜⒢⒰⒜⒭", "ʲᵃᵍᵘᵃʳ", "j̶a̶g̶u̶a̶r̶", "j҉a҉g҉u҉a҉r҉",
        "\u2066@jag\ufeffuar\u2069", "🅰️Jaguar", "🅽🅴🆆Jaguar", "ℹ️Jaguar", "my\u3164jaguar",
    ],
    "🏴󠁧󠁢󠁳󠁣󠁴󠁿": ["go 🏴󠁧󠁢󠁳󠁣󠁴󠁿"],
    "u2": ["U2's tour", "#U2Tour", "#u2tour"],
    "c++": ["C++ is", "c++20"],
    "at&t": ["AT&amp;T", "#ATT"],
    "nestlé": ["Nestle", unicodedata.normalize("NFD", "NESTLÉ")],
    "лада": ["ЛАДА"],
    "ışık": ["IŞIK"],
    "İpek": ["ipek", "İPEK"],
    "苹果": ["我喜欢吃苹果", "苹果手机"],
    "ジャガー": ["新しいジャガーを買った", "ｼﾞｬｶﾞｰ"],
    "แอปเปิ้ล": ["ฉันชอบกินแอปเปิ้ลมาก"],
    "애플": [
        "애플은 좋다", "애플에서는", "애플로부터", "애플이라는", "애플입니다", "애플이었다",
        "애플과의", "애플TV", "애플처럼", "애플인데", "#애플",
    ],
    "אמזון": ["באמזון", "וכשאמזון", "מהאמזון", "ב-אמזון", "#באמזון"],
    "أمازون": ["وبالأمازون", "للأمازون", "لامازون", "فأمازون"],
    "الجزيرة": ["للجزيرة", "والجزيرة", "وللجزيرة"],
    "google": ["בGoogle", "الـGoogle", "l'Google", "Google'ın", "Google'll"],
    "vård": ["vard", "VÅRD", unicodedata.normalize("NFD", "vård")],
    "vard": ["vård", "värd"],
    "phở": ["pho", "phơ"],
    "timișoara": ["Timişoara"],
    "don": ["Don's", "Don'll", "'Don' then"],
    "coca-cola": ["Coca Cola", "Coca–Cola", "Coca‑Cola", "#CocaCola", "@coca_cola"],
    "mercedes benz s class": ["Mercedes-Benz S-Class"],
    ".net": [".NET", "ASP.NET", "asp.net/mvc", "Json.NET", "VB.Net/SQL", "C#/.net"],
    ".js": ["node.js"],
    "react": ["Node.js/React", "node.js/react", "Socket.io/React", "fine.but/react"],
    "❤️": ["❤", "❤️", "I❤️NY"],
    "❤‍🔥": ["❤️‍🔥", "❤‍🔥"],
    "1️⃣": ["1️⃣", "1⃣"],
    "🇧🇷": ["🇦🇷🇧🇷", "go🇧🇷🇧🇷"],
    "⌚": ["⌚️"],
    "🍎": ["one🍎a day"],
}  # fmt: skip
LACKS = {
    "apple": [
        "pineapple", "apples", "#pineapple", "#applesauce", "https://apple.com", "www.apple.com",
        "https://example.com/apple", "apple.com/store", "AppleCare",
        "".join(chr(0x400 + ord(letter)) for letter in "apple").lower(),
    ],
    "fox": ["@jamiefoxx", "#Foxy", "#FOXY", "firefox"],
    "the script": ["the scripts", "bathe script", "the. Script", "thescript"],
    "jaguar": ["🅹🅰🅶🆄🅰🆁🆂", "jaguar\u200bs"],
    "❤‍🔥": ["❤🔥"],
    "🅰️": ["a"],
    "🏴󠁧󠁢󠁳󠁣󠁴󠁿": ["🏴󠁧󠁢󠁥󠁮󠁧󠁿", "🏴"],
    "u2": ["u23", "menu2", "u2nite"],
    "c++": ["c", "abc++"],
    "애플": ["파인애플", "애플리케이션", "애플파이", "애플망고를"],
    "배": ["배우가", "배고프다"],
    "אמזון": ["תאמזון", "אבאמזון", "אמזונס"],
    "ים": ["מים"],
    "أمازون": ["سأمازون", "أمازوني"],
    "vård": ["värd", "#GodVärd", unicodedata.normalize("NFD", "värd")],
    "año": ["ańo"],
    "don": ["don't", "DON’T", "don´t", "dos and don'ts"],
    "can": ["can't"],
    "re": ["we're"],
    ".net": ["example.net", "wasp.net", "example.net/blog"],
    "react": ["bit.ly/react", "example.net/React", "Facebook.com/React", "BIT.COM/REACT"],
    "🇧🇷": ["🇬🇧🇷🇺"],
}  # fmt: skip


def holds(term, text):
    return len(PhraseFinder([term]).find(Characters([text])).post) > 0


@pytest.mark.parametrize(("term", "text"), [(t, x) for t, texts in HOLDS.items() for x in texts])
def test_a_term_is_found(term, text):
    check_phrase(term)
    assert holds(term, text)


@pytest.mark.parametrize(("term", "text"), [(t, x) for t, texts in LACKS.items() for x in texts])
def test_a_term_is_not_found_inside_a_word_or_link(term, text):
    assert not holds(term, text)


def test_a_term_does_not_span_two_posts():
    assert not len(PhraseFinder(["the script"]).find(Characters(["read the", "script"])).post)


@given(st.lists(st.text("abAB .,", max_size=20)), st.lists(st.text("ab", min_size=1, max_size=3)))
def test_terms_are_found_where_a_regular_expression_finds_them(texts, terms):
    hits = PhraseFinder(terms).find(Characters(texts))
    assert set(zip(hits.post.tolist(), hits.phrase.tolist(), strict=True)) == {
        (post, phrase)
        for post, text in enumerate(texts)
        for phrase, term in enumerate(terms)
        if re.search(rf"\b{term}\b", text, re.IGNORECASE)
    }


@pytest.mark.parametrize("term", ["", "  ", "!?", "\u200b", "a\0b", "a" * 201])
def test_a_term_that_cannot_be_found_is_refused(term):
    with pytest.raises(StreamprocError):
        check_phrase(term)


@pytest.mark.parametrize(
    ("file", "term", "ids"),
    [
        ("before_slash", ".net", "14"),
        ("before_slash", "c#", "1"),
        ("before_slash", "node.js", "2"),
        ("before_slash", "react", "235"),
        ("hebrew_arabic", "אמזון", "1234"),
        ("hebrew_arabic", "أمازون", "5678"),
        ("korean", "애플", "12"),
        ("accents", "vård", "12"),
        ("contraction", "don", "34"),
        ("hyphen", "coca-cola", "12345"),
        ("hyphen", "coca cola", "12345"),
        ("emoji", "❤️", "34"),
        ("emoji", "🇧🇷", "1"),
        ("emoji", "⌚", "2"),
    ],
)
def test_a_term_matches_these_posts_of_a_sample(file, term, ids):
    lines = (Path(__file__).parent / "samples" / f"term_{file}.jsonl").read_bytes().splitlines()
    posts = [json.loads(line) for line in lines]
    assert [post["id"] for post in posts if holds(term, post["text"])] == list(ids)


def test_a_name_is_found_through_invisible_characters_and_in_fancy_letters():
    lines = (Path(__file__).parent / "samples/term_invisible.jsonl").read_bytes().splitlines()
    assert [holds("jaguar", json.loads(line)["text"]) for line in lines] == [True] * 8


SPELLINGS = st.lists(st.sampled_from([*"aAbåÅä -❤\ufe0f#", "ss", "ß"]), max_size=5).map("".join)


@given(
    st.lists(SPELLINGS.filter(lambda term: term.strip(" \ufe0f")), min_size=20), st.lists(SPELLINGS)
)
def test_spellings_with_one_key_match_the_same_posts(terms, texts):
    terms += [
        term.upper().replace("-", "–") for term in terms if "a-b" in term and term.count("-") == 1
    ]
    hits = PhraseFinder(terms).find(Characters(texts + terms))
    seen = {}
    for at, term in enumerate(terms):
        posts = set(hits.post[hits.phrase == at].tolist())
        assert len(texts) + at in posts or term != " ".join(term.split()) or "\ufe0f" in term
        assert seen.setdefault(term_key(term), posts) == posts


def test_a_spelling_stands_for_the_term_that_it_matches():
    terms = [
        "Apple",
        "apple",
        "coca-cola",
        "Coca Cola",
        "nestlé",
        "nestle",
        "vård",
        "värd",
        "c++",
        "c",
    ]
    kept = distinct_terms(terms)
    assert kept == ["Apple", "coca-cola", "nestlé", "vård", "värd", "c++", "c"]
    spellings = ["APPLE", "NESTLE", "VÄRD", "vard", "pear"]
    assert [find_term(each, kept) for each in spellings] == ["Apple", "nestlé", "värd", None, None]
