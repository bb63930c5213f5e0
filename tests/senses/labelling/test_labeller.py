import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, Describe, Mute, Name, edited
from streamproc.senses.labelling.counts import BatchCounter
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model, Sense
from streamproc.text.keys import keys_of
from tests.small import KEYWORDS, SENSES, jaguar, label_of

WORDS = [word for each in KEYWORDS for word in each]
texts = st.lists(st.sampled_from([*WORDS, "other"])).map(lambda words: " ".join(["jaguar", *words]))


def test_evidence_is_the_deciding_words_strongest_first():
    label = label_of(jaguar(), "Spots, a price, and a jaguar in the JUNGLE")
    assert (label.status, label.sense, label.model) == ("labelled", "jaguar-2", 1)
    assert label.evidence == ["jungle", "spots"]


def test_a_post_with_no_known_word_is_unsure():
    label = label_of(jaguar(), "jaguar, hm")
    assert (label.status, label.sense, label.name, label.model) == ("unsure", None, None, 1)
    assert (label.confidence, label.evidence) == (0, [])


def test_a_term_with_no_model_yet_is_unsure_under_no_model():
    label = label_of(Model("jaguar"), "jaguar engine")
    assert (label.status, label.model) == ("unsure", None)


def test_a_post_torn_between_senses_is_unsure_but_not_one_torn_between_topics():
    assert label_of(jaguar(), "jaguar engine jungle", unsure_below=0.8).status == "unsure"
    assert label_of(jaguar(), "jaguar engine dealer", unsure_below=0.8).sense == "jaguar-1"


@pytest.mark.parametrize(
    ("text", "sense"),
    [("jaguar prey spots", "jaguar-2"), ("jaguar prey spots coach", None), ("jaguar", None)],
)
def test_the_papers_method_needs_keywords_that_agree(text, sense):
    model = jaguar(method="paper", weights=np.sign(jaguar().weights))
    assert label_of(model, text).sense == sense


def test_a_post_gets_one_label_for_each_term_however_often_it_holds_them():
    labeller = Labeller([jaguar(), Model("Apple")])
    labels = labeller.label([Post("1", "apple jaguar #Jaguar apple"), Post("2", "neither")])
    assert [(label.id, label.term) for label in labels] == [("1", "jaguar"), ("1", "Apple")]


def test_evidence_is_spelt_as_in_the_post_and_names_a_word_once():
    label = label_of(jaguar(), "SPÖTS on the #JaguarPrey, more spots, and prey")
    assert label.evidence == ["prey", "spöts"]


def test_a_new_model_leaves_nothing_of_the_old_one():
    labeller = Labeller([jaguar()])
    weights = np.float16([[0, 0, 5, 0]])
    labeller.update([jaguar(version=2, features=keys_of(["cub"]), weights=weights)])
    old, new = labeller.label([Post("1", "jaguar engine"), Post("2", "jaguar cub")])
    assert (old.sense, new.sense, new.model) == (None, "jaguar-2", 2)


@given(st.lists(texts, max_size=6))
def test_a_batchs_confidences_are_those_of_the_formula(batch):
    model = jaguar()
    labels = Labeller([Model("apple"), model]).label([Post("1", text) for text in batch])
    for text, label in zip(batch, labels, strict=True):
        rows = [WORDS.index(word) for word in set(text.split()) & set(WORDS)]
        odds = np.exp(model.weights[rows].astype(float).sum(axis=0) / max(len(rows), 1) ** 0.5)
        best = max(odds[np.array(SENSES) == sense].sum() for sense in SENSES) / odds.sum()
        assert label.confidence == pytest.approx(best if rows else 0, abs=0.002)


@given(st.lists(texts, max_size=6))
def test_a_tally_counts_each_post_once_for_each_keyword_and_pair(batch):
    labeller = Labeller([Model("apple"), jaguar()])
    matches = labeller.matcher.match([Post("1", text) for text in batch])
    counted = BatchCounter().tally(labeller.label_matches(matches), labeller.models, now=0)
    held = [set(text.split()) for text in batch]
    words = {word: sum(word in each for each in held) for word in WORDS}
    pairs = {
        f"{a} {b}": sum({a, b} <= each for each in held) for a in WORDS for b in WORDS if a < b
    }
    for found, expected in ((counted.words, words), (counted.pairs, pairs)):
        assert dict(zip(*found.get("jaguar", ()), strict=True)) == {
            name: count for name, count in expected.items() if count
        }
    assert sum(counted.senses.get("jaguar", {}).values()) == len(batch)


@pytest.mark.parametrize(("gap", "evidence"), [(79, ["jungle", "prey"]), (80, [])])
def test_only_words_near_the_term_count_in_a_long_post(gap, evidence):
    filler = "la " * gap
    assert label_of(jaguar(), f"jungle {filler}jaguar {filler}prey").evidence == evidence


@given(st.lists(texts, max_size=4), st.lists(st.text(max_size=20) | st.just("jaguars engine")))
def test_posts_without_the_term_change_no_label(wanted, others):
    posts = [Post(str(at), text) for at, text in enumerate(wanted)]
    noise = [Post("other", text) for text in others]
    labeller = Labeller([jaguar()])
    assert labeller.label([*noise, *posts, *noise]) == labeller.label(posts)


def test_a_mixed_sense_is_less_confident_until_it_is_named():
    def confidence(**sense):
        senses = [
            Sense("jaguar-2", "cat", **sense) if x.id == "jaguar-2" else x for x in jaguar().senses
        ]
        return label_of(jaguar(senses=senses), "jaguar jungle prey").confidence

    assert confidence(mixed=True) == pytest.approx(confidence() / 2, abs=0.001)
    assert confidence(mixed=True, named=True) == confidence()


@given(st.lists(st.dictionaries(st.sampled_from("abcd"), st.integers(0, 40)), max_size=8))
def test_models_of_any_size_come_and_go_without_disturbing_each_other(steps):
    def model(term, size):
        chance, topics = np.random.default_rng(size), jaguar().topics[: size % 4 + 1]
        weights = chance.normal(size=(size, len(topics))).astype(np.float16)
        features = keys_of([f"w{n}" for n in range(size)])
        shape = {"topics": topics, "bias": [0.0] * len(topics), "features": features}
        return replace(jaguar(), term=term, version=size, weights=weights, **shape)

    labeller, posts = Labeller([]), [Post("1", "a b c d w0 w3 w17 w39")]
    for sizes in steps:
        labeller.follow(sizes, model)
        alone = [Labeller([model(*each)]).label(posts)[0] for each in sizes.items()]
        assert labeller.label(posts) == alone


@pytest.mark.parametrize(
    ("text", "attached", "found_in"),
    [
        ("A jaguar", {"alt": "a jaguar in the jungle"}, None),
        ("", {"card": "Jaguar seen in the jungle"}, "card"),
        ("&amp;" * 9, {"alt": "jungle", "tags": "#jaguar"}, "tags"),
        ("ßßßßßßßßßßßß", {"alt": "jaguar", "poll": "jungle"}, "alt"),
    ],
)
def test_a_name_beside_the_text_is_labelled_and_the_label_says_where(text, attached, found_in):
    (label,) = Labeller([jaguar()]).label([Post("1", text, attached=attached)])
    assert (label.text, label.attached, label.found_in) == (text, attached, found_in)
    assert (label.sense, label.evidence) == ("jaguar-2", ["jungle"])


def labelled_after(post, *edits):
    labeller = Labeller([edited(jaguar(), edits)])
    labelling = labeller.label_matches(labeller.matcher.match([post]))
    return labelling.labels[0], labeller.likelihoods(labelling)[0]


def test_a_muted_authors_post_is_unsure_though_it_was_answered():
    post = Post("1", "jaguar engine", "ann")
    label, likelihoods = labelled_after(post, Answer(post, "jaguar-2"), Mute("@Ann"))
    assert (label.status, label.sense, label.confidence, label.muted) == ("unsure", None, 0, True)
    assert likelihoods == {}


@pytest.mark.parametrize(("named", "sense"), [("1", "jaguar-2"), ("123", None)])
def test_a_post_that_is_something_else_has_a_found_sense_or_no_confidence(named, sense):
    post = Post("1", "jaguar engine wheels spots")
    names = [Name(f"jaguar-{each}", f"name {each}") for each in named]
    label, _ = labelled_after(post, *names, Describe("name 1", "cars"), Answer(post, "other"))
    assert label.sense == sense
    assert (label.status == "unsure") == (label.confidence == 0) == (sense is None)
