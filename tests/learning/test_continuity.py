from pathlib import Path

from msgspec.structs import replace

from streamproc import Senses
from streamproc.learning.refit import refit
from streamproc.senses.corrections.applying import claim_on, correct
from streamproc.senses.corrections.edits import Merge, Name, Pin, edited
from streamproc.senses.corrections.record import Corrections, SenseCorrections
from streamproc.senses.events import changes
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.settings import Settings
from tests.learning.made_up import WORDS, fit, label, mixed, posts, sense_of, senses_of


def test_senses_keep_their_ids_when_the_whole_sample_and_its_shares_change():
    model = fit(mixed(car=200, cat=100, team=50))
    ids = senses_of(model, "car", "cat", "team")
    for seed in range(1, 4):
        model = fit(mixed(seed, car=50, cat=100, team=200), model, seed=seed)
        assert senses_of(model, "car", "cat", "team") == ids


def test_a_refit_on_the_same_posts_keeps_topics_and_names():
    sample = mixed(car=200, cat=100)
    first = fit(sample)
    second = fit(sample, first)
    assert {topic.id for topic in second.topics} == {topic.id for topic in first.topics}
    assert second.senses == first.senses


def test_a_new_meaning_is_born_and_takes_no_old_id_however_large():
    sample = mixed(car=200, cat=100)
    first = fit(sample)
    second = fit(sample + posts("team", 600), first)
    assert senses_of(second, "car", "cat", "team") == ["jaguar-1", "jaguar-2", "jaguar-3"]
    assert [e.sense for e in changes(first, second) if e.event == "birth"] == ["jaguar-3"]


def test_a_meaning_that_trickles_in_gets_a_sense_of_its_own():
    sample, new = mixed(car=200, cat=100), posts("team", 30)
    model = fit(sample)
    for count in range(3, 31, 3):
        model = fit(sample + new[:count], model)
    assert len(set(senses_of(model, "car", "cat", "team"))) == 3


def test_a_faded_sense_retires_and_its_id_is_never_used_again():
    first = fit(mixed(car=200, cat=100))
    second = fit(mixed(1, car=200, team=100), first)
    assert [e.sense for e in changes(first, second) if e.event == "retirement"] == ["jaguar-2"]
    third = fit(mixed(2, car=200, team=100, cat=100), second)
    assert senses_of(third, "car", "team", "cat") == ["jaguar-1", "jaguar-3", "jaguar-4"]


def test_a_new_topic_joins_the_named_sense_that_it_resembles_and_no_other_does():
    sample = mixed(car=200, cat=100)
    named = edited(fit(sample), [Name("jaguar-1", "cars")])
    later = fit(sample + posts("recall", 80) + posts("guitar", 80), named)
    assert senses_of(later, "car", "recall", field="name") == ["cars", "cars"]
    assert sense_of(later, posts("guitar", 40, seed=5)) == "jaguar-3"
    assert ("topic", "jaguar-1") in {(each.event, each.sense) for each in changes(named, later)}


def test_a_users_merge_of_unlike_senses_survives_refits():
    model = edited(fit(mixed(car=200, cat=100, team=60)), [Merge(["jaguar-3"], "jaguar-2")])
    for seed in range(1, 4):
        model = fit(mixed(seed, car=200, cat=100, team=60), model)
    assert senses_of(model, "car", "cat", "team") == ["jaguar-1", "jaguar-2", "jaguar-2"]


def test_a_refit_goes_only_part_of_the_way_when_a_word_changes_sides():
    def with_word(meaning):
        return [
            replace(
                post, text=f"{post.text}. Sleek" if post.id[:3] == meaning and at % 3 else post.text
            )
            for at, post in enumerate(mixed(car=150, cat=150))
        ]

    model, doubts = fit(with_word("car")), []
    [cat] = senses_of(model, "cat")
    for _ in range(5):
        model = fit(with_word("cat"), model)
        found = label(model, "Jaguar. Sleek")
        doubts.append(1 - found.confidence if found.sense == cat else found.confidence)
    assert doubts[0] > doubts[-1] + 0.05


def test_a_sense_of_which_the_user_has_placed_only_one_topic_keeps_its_others_and_its_id():
    sample = mixed(car=200, cat=100, team=20)
    model = fit(sample)
    car, team = senses_of(model, "car", "team")
    claims = [claim_on(topic) for topic in model.topics if topic.sense == team]
    said = Corrections(senses=[SenseCorrections(id=car, topics=claims)])
    model = edited(correct(replace(model, corrections=said)), [Pin("zoo", "leopard")])
    for seed in 1, 2:
        model = fit(sample + mixed(seed, car=20, cat=10, team=2), model)
        assert senses_of(model, "car", "team") == [car, car]


def test_a_meaning_that_trickles_in_leaves_the_named_sense_that_took_its_first_posts():
    sample, new = mixed(car=200, cat=100), posts("team", 24)
    model = edited(fit(sample), [Name("jaguar-1", "cars"), Name("jaguar-2", "cats")])
    for count in range(2, 25, 2):
        model = fit(sample + new[:count], model)
    assert len(set(senses_of(model, "car", "cat", "team"))) == 3


def test_a_named_topic_that_ends_does_not_bring_in_a_like_one_that_was_left_out():
    model = fit(mixed(car=200, cat=100, team=50))
    car, team = senses_of(model, "car", "team")
    like_cars = next(topic for topic in model.topics if topic.sense == car).keywords
    topics = [replace(x, keywords=like_cars) if x.sense == team else x for x in model.topics]
    model = edited(replace(model, topics=topics), [Name(team, "wanted")])
    assert senses_of(model, "car", "team") == [car, team]
    for seed in 1, 2:
        model = fit(mixed(seed, car=200, cat=100), model)
        assert senses_of(model, "car") == [car]


def test_the_senses_of_a_model_that_the_first_release_saved_keep_their_ids():
    saved = Senses.load(Path(__file__).parents[1] / "senses/corrections/format_1/saved.model")
    old = replace(saved.model("jaguar"), corrections=Corrections())
    new = refit(old, sample := saved.repository.sample("jaguar"), Settings())
    pairs = zip(*(Labeller([each]).label(sample) for each in (old, new)), strict=True)
    kept = [before.sense == after.sense for before, after in pairs]
    assert new.fitted_at > old.fitted_at
    assert sum(kept) >= 0.9 * len(kept)
    assert {topic.sense for topic in new.topics} == {"jaguar-1", "jaguar-2", "jaguar-3"}


def test_the_senses_of_a_model_that_the_second_release_saved_keep_their_ids():
    saved = Senses.load(Path(__file__).parents[1] / "senses/corrections/format_2/saved.model")
    old, sample = saved.model("jaguar"), saved.repository.sample("jaguar")
    old = replace(old, corrections=replace(old.corrections, frozen=False))
    new = refit(old, sample + mixed(car=20, cat=20), Settings())
    pairs = zip(*(Labeller([each]).label(sample) for each in (old, new)), strict=True)
    kept = [before.sense == after.sense for before, after in pairs]
    assert new.fitted_at > old.fitted_at
    assert sum(kept) >= 0.9 * len(kept)


def test_similar_senses_stay_apart_through_refits_on_a_burst_of_something_else():
    shared = " ".join(WORDS["team"].split()[:16])
    old = [posts(each, 100, words=f"{WORDS[each]} {shared}") for each in ("car", "cat")]
    model = fit(old[0] + old[1])
    ids = senses_of(model, "car", "cat")
    assert ids[0] != ids[1]
    for _ in range(3):
        model = fit(old[0] + old[1] + posts("guitar", 1500), model)
    assert senses_of(model, "car", "cat") == ids
