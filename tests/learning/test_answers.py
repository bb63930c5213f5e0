import pytest

from streamproc.learning.teaching.questions import questions
from streamproc.senses.corrections.edits import Answer, Exclude, Mute, Name, Pin, edited
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import MAX_TOPICS, Model
from tests.learning.made_up import fit, mixed, posts, sense_of, senses_of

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
    asked = {post.id for post in questions(Model("jaguar"), SAMPLE[:count], 5)}
    assert len(asked & {post.id for post in SAMPLE[:count]}) == min(count, 5)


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


def changed(one, other):
    before, after = (Labeller([each]).label(SAMPLE) for each in (one, other))
    return [old.id for old, new in zip(before, after, strict=True) if old.sense != new.sense]


def test_an_answer_to_a_found_sense_leaves_its_id_with_its_meaning(model):
    [team] = senses_of(model, "team")
    taught = fit(SAMPLE, edited(model, [Answer(posts("car", 1)[0], team)]))
    assert senses_of(taught, "car", "cat", "team") == senses_of(model, "car", "cat", "team")
    assert all(post.startswith("car") for post in changed(model, taught))


@pytest.mark.parametrize("to_a_found_sense", [False, True])
def test_removing_a_pin_takes_away_what_it_taught(model, to_a_found_sense):
    sense = senses_of(model, "team")[0] if to_a_found_sense else "engines"
    pins = [Pin(sense, word) for word in ("diesel", "turbo")]
    taught = fit(SAMPLE, fit(SAMPLE, edited(model, pins)))
    assert len(changed(model, taught)) > 50
    undone = fit(SAMPLE, edited(taught, [Pin(sense, pin.phrase, remove=True) for pin in pins]))
    assert len(set(senses_of(undone, "car", "cat", "team"))) == 3
    assert senses_of(undone, "cat", "team") == senses_of(model, "cat", "team")


def test_an_exclusion_keeps_like_posts_out_too(model):
    answers = [Answer(post, "wanted") for post in posts("car", 5) + posts("cat", 1)]
    excluded = [Exclude("wanted", word) for word in ("jungle", "zoo", "cubs")]
    car, cat = senses_of(fit(SAMPLE, edited(model, answers + excluded)), "car", "cat", field="name")
    assert car == "wanted" != cat


def test_an_exclusion_leaves_a_sense_the_posts_that_lack_its_phrase(model):
    [car] = senses_of(model, "car")
    taught = fit(SAMPLE, edited(model, [Exclude(car, "diesel")]))
    assert sense_of(taught, [post for post in posts("car", 80) if "diesel" not in post.text]) == car


def test_more_answered_senses_than_topics_still_give_a_model(model):
    taught = fit(SAMPLE, edited(model, [Answer(p, f"s{at % 40}") for at, p in enumerate(SAMPLE)]))
    assert 0 < len(taught.topics) <= MAX_TOPICS
    assert len([sense for sense in taught.senses if sense.named]) == 40
