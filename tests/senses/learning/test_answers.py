import pytest

from streamproc.senses.corrections.edits import Answer, Mute, Name, Pin, edited
from streamproc.senses.learning.questions import questions
from streamproc.senses.model import Model
from tests.senses.learning.made_up import fit, mixed, posts, senses_of

SAMPLE = mixed(car=150, cat=80, team=40)


@pytest.fixture(scope="module")
def model():
    return fit(SAMPLE)


def meaning(post):
    return post.id.split("-")[0]


def test_the_first_questions_cover_every_meaning(model):
    assert {meaning(post) for post in questions(model, SAMPLE, 5)} == {"car", "cat", "team"}


def test_no_post_is_asked_about_twice_nor_one_by_a_muted_author(model):
    asked = questions(model, SAMPLE, 10)
    muted = next(post for post in SAMPLE if post not in asked)
    model = edited(model, [*(Answer(post, meaning(post)) for post in asked), Mute(muted.author)])
    rest = questions(model, SAMPLE, 1000)
    assert sorted(post.id for post in [*asked, muted, *rest]) == sorted(post.id for post in SAMPLE)


@pytest.mark.parametrize("count", [0, 1, 29])
def test_a_term_without_a_model_can_be_reviewed(count):
    assert questions(Model("jaguar"), SAMPLE[:count], 5) == SAMPLE[:count][:5]


def test_one_answer_names_its_meaning_and_leaves_the_others_alone(model):
    taught = fit(SAMPLE, edited(model, [Answer(posts("cat", 1)[0], "animal")]))
    assert senses_of(taught, "cat", field="name") == ["animal"]
    assert senses_of(taught, "car", "team") == senses_of(model, "car", "team")


def test_many_answers_for_one_meaning_do_not_swallow_the_others(model):
    taught = fit(SAMPLE, edited(model, [Answer(post, "cars") for post in posts("car", 100)]))
    assert senses_of(taught, "car", field="name") == ["cars"]
    assert senses_of(taught, "cat", "team") == senses_of(model, "cat", "team")


def test_answers_join_unlike_meanings(model):
    answers = [Answer(post, "other") for post in posts("cat", 6) + posts("team", 6)]
    taught = fit(SAMPLE, edited(model, answers))
    assert senses_of(taught, "cat", "team", field="name") == ["other", "other"]


@pytest.mark.parametrize("named", [False, True])
def test_answers_divide_a_sense_and_that_lasts(named):
    sample = mixed(car=150, recall=100, cat=80)
    model = edited(fit(sample), [Name("jaguar-1", "cars")] if named else [])
    assert senses_of(model, "car", "recall") == ["jaguar-1", "jaguar-1"]
    answers = [Answer(post, "cars") for post in posts("car", 10)]
    model = edited(model, answers + [Answer(post, "crisis") for post in posts("recall", 10)])
    for _ in range(3):
        model = fit(sample, model)
        assert senses_of(model, "car", "recall", field="name") == ["cars", "crisis"]


def test_a_sense_declared_by_a_pin_gathers_the_posts_like_the_pinned_ones():
    model = fit(SAMPLE, edited(Model("jaguar"), [Pin("animal", "rainforest")]))
    car, cat = senses_of(model, "car", "cat", field="name")
    assert cat == "animal" != car


def test_more_answered_senses_than_topics_still_give_a_model(model):
    taught = fit(SAMPLE, edited(model, [Answer(p, f"s{at % 40}") for at, p in enumerate(SAMPLE)]))
    assert 0 < len(taught.topics) <= 16
    assert len([sense for sense in taught.senses if sense.named]) == 40
