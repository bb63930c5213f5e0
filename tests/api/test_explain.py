import math

import pytest

from streamproc import Post, Senses, StreamprocError, edits
from tests.senses.corrections.test_undo import small


def test_the_weights_add_up_to_the_odds_of_the_two_topics():
    why = small(bias=[0.5, 0, 0, 0]).explain("Jaguar", "Jaguar engine wheels prey")
    assert (why.cause, why.label.sense) == ("weights", "jaguar-1")
    assert (why.winner.topic, why.runner_up.topic) == ("jaguar-t1", "jaguar-t3")
    assert [(each.feature, each.weight) for each in why.weights] == [
        ("engine", round(6 / math.sqrt(3), 3)),
        ("wheels", round(5 / math.sqrt(3), 3)),
        ("prey", -round(5 / math.sqrt(3), 3)),
        ("(any post)", 0.5),
    ]
    odds = math.log(why.winner.likelihood / why.runner_up.likelihood)
    assert sum(each.weight for each in why.weights) == pytest.approx(odds, abs=0.01)


def test_a_learnt_models_weights_name_every_kind_of_feature(senses):
    post = next(each for each in senses.repository.sample("jaguar") if each.id.startswith("cat"))
    why = senses.explain("jaguar", post.text)
    assert (why.label.id, why.winner.name) == (post.id, "cat")
    assert why.winner.likelihood == pytest.approx(why.label.confidence, abs=0.001)
    features = {each.feature.rpartition(":")[2] for each in why.weights}
    assert features <= {*post.text.lower().split(), post.author, "capitalised", "(any post)"}
    assert set(why.label.evidence) <= {each.feature for each in why.weights if each.weight > 0}


POST = Post("1", "jaguar engine prey", "ann")


@pytest.mark.parametrize(
    ("edit", "cause", "sense", "phrases"),
    [
        (edits.Mute("ann"), "mute", None, []),
        (edits.Answer(POST, "jaguar-3"), "answer", "jaguar-3", []),
        (edits.Answer(POST, "jaguar-3", "teacher"), "teacher", "jaguar-3", []),
        (edits.Pin("zoo", "prey"), "pin", "jaguar-4", ["prey"]),
        (edits.Exclude("jaguar-1", "prey"), "weights", "jaguar-2", ["prey"]),
    ],
)
def test_a_rule_is_named_beside_what_the_weights_would_have_said(edit, cause, sense, phrases):
    senses = small()
    senses.correct("jaguar", edit)
    why = senses.explain("jaguar", POST)
    assert (why.cause, why.label.sense, why.phrases) == (cause, sense, phrases)
    assert why.senses[0].sense == "jaguar-1"
    assert why.winner.sense == (sense or "jaguar-1")


def test_an_unsure_label_says_why():
    assert small().explain("jaguar", "jaguar").cause == "no clue"
    assert Senses.learn([], "jaguar").explain("jaguar", POST).cause == "no model"
    assert Senses(small().repository, 0.99).explain("jaguar", POST).cause == "too unsure"
    with pytest.raises(StreamprocError, match="does not hold 'jaguar'"):
        small().explain("jaguar", "a puma")
