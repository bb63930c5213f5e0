"""The verifier. It works from the input and the output alone, and imports nothing of streamproc."""

import html
import json
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations, islice, pairwise

LONGEST_TEXT = 100_000
_LINK = re.compile(
    r"(?:https?://|\bwww\.(?=\w)|(?<![\w.-])[\w.-]+\.[a-z]{2,3}/)[!-~]*", re.I | re.A
)
_WORD = re.compile(r"((?<![^\W_])[#@])?(\w+)")
_LETTERS = re.compile(r"[^\W\d_]+")
# Marks, and scripts that are written without spaces.
_APART = re.compile(r"[™®\u2e80-\ud7ff]")
# In "#NEWAppleWatch", a run of capitals may end before or after its last one.
_CHANGE_OF_CASE = re.compile(r"^|$|(?<=[a-])(?=A)|(?=Aa)|(?<=AA)(?=a)")
_LONGEST_TAG = 200


def words_of(text):
    """Whole words, and the parts of hashtags and handles, outside links."""
    text = unicodedata.normalize("NFKD", _APART.sub(" ", _LINK.sub(" ", html.unescape(text))))
    text = text if text.isascii() else "".join(c for c in text if not unicodedata.combining(c))
    words = set()
    for sign, word in _WORD.findall(text):
        for letters in _LETTERS.findall(word):
            words.update(_parts(letters[:_LONGEST_TAG]) if sign else [letters])
    return {word.casefold() for word in words}


def _parts(letters):
    shape = "".join("A" if x.isupper() else "a" if x.islower() else "-" for x in letters)
    cuts = [found.start() for found in _CHANGE_OF_CASE.finditer(shape)]
    return [letters[start:end] for start, end in combinations(cuts, 2)]


@dataclass
class Expected:
    """What some messages must lead to. Terms are single words in lower case."""

    labels: Counter = field(default_factory=Counter)
    deletions: Counter = field(default_factory=Counter)
    dead_letters: Counter = field(default_factory=Counter)
    totals: Counter = field(default_factory=Counter)
    # The terms and the text of each copy of each post that came before its deletion.
    versions: defaultdict = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(cls, messages, terms):
        """`messages` maps the place of each, as a dead letter names it, to its bytes, in order."""
        expected, terms = cls(), set(terms)
        for place, message in messages.items():
            record = _parsed(message)
            if record.get("status") == "deleted":
                expected.deletions[record["id"]] += 1
            elif isinstance(record.get("text"), str) and len(record["text"]) <= LONGEST_TEXT:
                found = words_of(record["text"]) & terms
                if record["id"] in expected.deletions:
                    expected.totals.update(posts=1, unmatched=not found, suppressed=bool(found))
                    continue
                expected.versions[record["id"]].append((found, record["text"]))
                expected.labels.update((record["id"], term) for term in found)
                expected.totals.update(posts=1, unmatched=not found, labels=len(found))
            else:
                expected.dead_letters[place] += 1
        expected.totals["deletions"] = expected.deletions.total()
        expected.totals["dead_letters"] = expected.dead_letters.total()
        return expected


def check_output(expected, output, dead_letters):
    labels = [each for each in output if each["status"] != "deleted"]
    _same("labels", Counter((each["id"], each["term"]) for each in labels), expected.labels)
    removals = [each for each in output if each["status"] == "deleted"]
    deletions = Counter(each["id"] for each in removals if not each.get("withdrawn"))
    _same("deletions", deletions, expected.deletions)
    _same("dead letters", Counter(each["id"] for each in dead_letters), expected.dead_letters)
    assert all(each["reason"] for each in dead_letters)
    last = {each["id"]: each["status"] for each in output}
    assert all(last[post] == "deleted" for post in deletions), "a label came after its deletion"
    _check_order(
        output, {post: [terms for terms, _ in own] for post, own in expected.versions.items()}
    )


def check_route(expected, output, routed, belongs):
    """`belongs` says of a label whether it should have gone to the route."""
    labels, terms = defaultdict(list), {}
    for each in output:
        if "term" in each:
            labels[each["id"]].append(each)
    for post, versions in expected.versions.items():
        own = iter(labels[post])
        terms[post] = [
            {x["term"] for x in islice(own, len(found)) if belongs(x)} for found, _ in versions
        ]
    _check_order(routed, terms)


def _check_order(records, versions):
    """Each version's labels come in turn, after one withdrawal if its terms are not the last's."""
    found = defaultdict(list)
    for each in records:
        found[each["id"]].append(each.get("term") or ("withdrawn" if "withdrawn" in each else None))
    for post, own in versions.items():
        wanted = []
        for before, now in pairwise([set(), *own]):
            wanted += ["withdrawn"] * bool(before and before != now) + sorted(now)
        assert found[post][: len(wanted)] == wanted, post
        assert not any(found[post][len(wanted) :]), post


def held_after(records):
    """The text of each post and term that a subscriber has after following these."""
    held = defaultdict(dict)
    for each in records:
        if "term" in each:
            held[each["id"]][each["term"]] = each["text"]
        else:
            held.pop(each["id"], None)
    return {(post, term): text for post, own in held.items() for term, text in own.items()}


def check_past(expected, output, term, counts):
    """For a term that was added late, with its past. Only what was replaced may lack its label."""
    last = {post: own[-1] for post, own in expected.versions.items()}
    assert held_after(output) == {
        (post, each): text
        for post, (terms, text) in last.items()
        for each in terms
        if post not in expected.deletions
    }
    labels = [each for each in output if "term" in each]
    found = Counter((each["id"], each["term"], each["text"]) for each in labels)
    possible = Counter(
        (post, each, text)
        for post, own in expected.versions.items()
        for terms, text in own
        for each in terms
    )
    assert not found - possible, "a label came twice"
    assert {each for _, each, _ in possible - found} <= {term}
    _same("posts", Counter(counts("posts")), Counter(each["term"] for each in labels))
    own = Counter(each["sense"] or "unsure" for each in labels if each["term"] == term)
    _same(f"senses of {term}", Counter(counts(f"senses:{term}")), own)
    totals = Counter(counts("totals"))
    assert (totals["posts"], totals["labels"]) == (expected.totals["posts"], len(labels))
    labelled = len({(post, text) for post, _, text in found})
    assert totals["posts"] == labelled + totals["unmatched"] + totals["suppressed"]


def check_counts(expected, output, counts):
    """`counts` reads the hash of that name, without its prefix."""
    _same("totals", Counter(counts("totals")), expected.totals)
    _same(
        "posts", Counter(counts("posts")), Counter(term for _, term in expected.labels.elements())
    )
    senses = defaultdict(Counter)
    for each in output:
        if each["status"] != "deleted":
            senses[each["term"]][each["sense"] or "unsure"] += 1
    for term, published in senses.items():
        _same(f"senses of {term}", Counter(counts(f"senses:{term}")), published)


def check_sense_ids(output, events):
    """Every sense in a label was announced, and no id was made twice."""
    births = {
        (e["sense"], e["model"], e["time"]) for e in events if e["event"] in ("birth", "split")
    }
    made = Counter(sense for sense, _, _ in births)
    assert [sense for sense, times in made.items() if times > 1] == []
    assert {each["sense"] for each in output if each.get("sense")} <= set(made)


def _parsed(message):
    try:
        record = json.loads((message or b"").decode())
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _same(what, found, expected):
    extra, missing = found - expected, expected - found
    assert not extra + missing, (
        f"{what}: {extra.total()} too many {extra.most_common(5)}, "
        f"{missing.total()} missing {missing.most_common(5)}"
    )
