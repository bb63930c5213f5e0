from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc import Post, Senses, StreamprocError
from streamproc.senses.corrections import history
from streamproc.senses.corrections.edits import (
    Alias,
    Answer,
    Delete,
    Describe,
    DropTeacher,
    Exclude,
    Freeze,
    Merge,
    Move,
    Mute,
    Name,
    Pin,
    Send,
)
from streamproc.senses.corrections.facts import facts_of
from streamproc.senses.memory import MemoryRepository, TermState
from streamproc.senses.settings import Settings
from tests.learning.made_up import mixed, posts
from tests.senses.corrections.systems import POSTS, copy, labels_of, learn_from, sense_of
from tests.small import grouping, jaguar, label_of

CORRECTIONS = {
    "name": lambda s: s.correct("jaguar", Name(sense_of(s, "car"), "car")),
    "merge": lambda s: s.correct("jaguar", Merge([sense_of(s, "cat")], sense_of(s, "car"))),
    "move": lambda s: s.correct("jaguar", Move(s.model("jaguar").topics[0].id, "moved")),
    "pin": lambda s: s.correct("jaguar", Pin("zoo", "zoo")),
    "answers": lambda s: s.correct("jaguar", *(Answer(post, "mine") for post in POSTS[:8])),
    "describe": lambda s: s.correct("jaguar", Describe("cat", "the big wild cat")),
    "import": lambda s: s.import_corrections(
        "[[terms.jaguar.senses]]\nname = 'engines'\npins = ['engine']"
    )[0],
}


def small(**changes):
    """With no sample, so that nothing is refitted."""
    return Senses(MemoryRepository(Settings(), {"jaguar": TermState([jaguar(**changes)])}))


def events_since(senses, count):
    return {(e.event, e.sense, e.parent or e.into) for e in senses.history("jaguar")[count:]}


@pytest.mark.parametrize("kind", CORRECTIONS)
def test_undo_restores_every_id_name_and_label(senses, kind):
    before, found = labels_of(senses), senses.model("jaguar").senses
    done = CORRECTIONS[kind](senses)
    after = labels_of(senses)
    assert after != before

    tried = senses.undo("jaguar", dry_run=True)
    assert labels_of(senses) == after
    assert senses.undo("JAGUAR") == tried
    assert labels_of(senses) == before
    assert set(senses.model("jaguar").senses) == set(found)
    assert (tried.number, tried.summary) == (done.number, done.summary)
    assert [entry.undone for entry in senses.corrections("jaguar")] == [True]
    with pytest.raises(StreamprocError, match="no correction to undo"):
        senses.undo("jaguar")


@pytest.mark.parametrize("kind", CORRECTIONS)
def test_undo_after_later_refits_restores_the_ids_and_keeps_a_sense_born_since(senses, kind):
    ids = {meaning: sense_of(senses, meaning) for meaning in ("car", "cat", "team")}
    CORRECTIONS[kind](senses)
    learn_from(senses, mixed(1, car=10, cat=10, team=10))
    learn_from(senses, posts("guitar", 60))
    born = sense_of(senses, "guitar")
    senses.undo("jaguar")
    assert {meaning: sense_of(senses, meaning) for meaning in ids} == ids
    assert not any(sense.named for sense in senses.model("jaguar").senses)
    assert sense_of(senses, "guitar") == born or born in ids.values()


def test_a_rollback_is_undone_with_its_freeze(senses):
    learn_from(senses, posts("guitar", 60))
    latest = labels_of(senses)
    senses.roll_back("jaguar")
    assert labels_of(senses) != latest
    assert senses.undo("jaguar").summary == "Rolled back to model 1"
    assert labels_of(senses) == latest
    assert not senses.model("jaguar").corrections.frozen


def test_a_move_outlasts_the_undoing_of_an_earlier_rollback(senses):
    car, cat = sense_of(senses, "car"), sense_of(senses, "cat")
    senses.correct("jaguar", Name(cat, "cats"))
    learn_from(senses, mixed(7, car=40, cat=60))
    rollback = senses.roll_back("jaguar")
    moved = next(topic.id for topic in senses.model("jaguar").topics if topic.sense == cat)
    senses.correct("jaguar", Move(moved, car))
    senses.undo("jaguar", rollback.number)
    assert {topic.id: topic.sense for topic in senses.model("jaguar").topics}[moved] == car


def test_a_run_of_answers_is_undone_one_by_one_from_a_saved_copy(senses):
    states = []
    for post in POSTS[:6]:
        states.append(labels_of(senses))
        senses.correct("jaguar", Answer(post, "mine"))
    senses = senses if senses.repository.is_live else copy(senses)
    while states:
        senses.undo("jaguar")
        assert labels_of(senses) == states.pop()


def test_subscribers_are_told_and_past_labels_count_for_their_own_sense_again():
    senses = small()
    counts = {"jaguar-1": 50, "jaguar-2": 30, "jaguar-3": 20}
    senses.repository.label_counts = lambda term: counts

    def counted():
        return {sense.id: sense.labels for sense in senses.describe("jaguar").senses}

    senses.correct("jaguar", Merge(["jaguar-3"], "jaguar-2"))
    senses.correct("jaguar", Name("jaguar-2", "cat"))
    assert counted() == {"jaguar-1": 50, "jaguar-2": 50}
    told = len(senses.history("jaguar"))
    senses.undo("jaguar")
    senses.undo("jaguar")
    assert events_since(senses, told) == {
        ("rename", "jaguar-2", None),
        ("split", "jaguar-3", "jaguar-2"),
    }
    assert counted() == counts


def test_the_id_of_an_undone_sense_is_not_given_out_again(senses):
    senses.correct("jaguar", Pin("zoo", "zoo"))
    used = {sense.id for sense in senses.model("jaguar").senses}
    senses.undo("jaguar")
    senses.correct("jaguar", Pin("brakes", "brakes"))
    assert senses.label("jaguar brakes")[0].sense not in used


def test_an_earlier_correction_is_undone_alone():
    senses = small()
    first = senses.correct("jaguar", Name("jaguar-1", "car"))
    senses.correct("jaguar", Pin("jaguar-1", "zoo"), Name("jaguar-2", "cat"))
    senses.undo("jaguar", first.number)
    labels = senses.label(["jaguar zoo", "jaguar prey"])
    assert [(x.sense, x.name) for x in labels] == [("jaguar-1", "engine"), ("jaguar-2", "cat")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Name("jaguar-1", "car"), Name("car", "auto")),
        (Name("jaguar-1", "car"), Send("car", "cars")),
        (Name("cat", "feline"), Name("jaguar-1", "Cat")),
        (Pin("zoo", "zoo"), Answer(Post("1", "jaguar"), "zoo")),
        (Pin("cat", "zoo"), Pin("jaguar-1", "zoo")),
        (Pin("zoo", "zoo"), Merge(["zoo"], "cat")),
        (Move("jaguar-t2", "cat"), Move("jaguar-t2", "jaguar-3")),
        (Move("jaguar-t2", "cat"), Merge(["jaguar-1"], "jaguar-3")),
    ],
)
def test_a_correction_that_a_later_one_builds_on_waits_for_it(first, second):
    senses = small()
    for edit in (Name("jaguar-2", "cat"), first, second):
        senses.correct("jaguar", edit)
    with pytest.raises(StreamprocError, match=r"Correction 3 .* builds on correction 2"):
        senses.undo("jaguar", 2)
    senses.undo("jaguar", 3)
    senses.undo("jaguar", 2)
    assert grouping(senses.model("jaguar")) == grouping(jaguar())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Move("jaguar-t2", "jaguar-2"), Move("jaguar-t4", "jaguar-1")),
        (Move("jaguar-t2", "jaguar-2"), Name("jaguar-2", "cat")),
        (Pin("zoo", "zoo"), Pin("team", "coach")),
    ],
)
def test_corrections_that_have_nothing_to_do_with_each_other_are_undone_in_any_order(first, second):
    senses = small()
    for edit in (Freeze(), first, second):
        senses.correct("jaguar", edit)
    senses.undo("jaguar", 2)
    senses.undo("jaguar", 3)
    assert grouping(senses.model("jaguar")) == grouping(jaguar())


def test_what_a_later_refit_changed_does_not_hold_up_an_undo(senses):
    senses.correct("jaguar", Move(senses.model("jaguar").topics[0].id, "moved"))
    senses.correct("jaguar", *(Answer(post, "mine") for post in POSTS[:60]))
    senses.undo("jaguar", 1)
    assert [sense.name for sense in senses.model("jaguar").senses if sense.named] == ["mine"]


def test_only_what_can_be_learnt_from_refits(senses):
    fitted = senses.model("jaguar").fitted_at
    senses.correct("jaguar", Name(sense_of(senses, "car"), "car"), Send("car", "cars"))
    assert senses.model("jaguar").fitted_at == fitted
    senses.correct("jaguar", Exclude("car", "toy"))
    assert senses.model("jaguar").fitted_at > fitted


def test_a_rollback_goes_to_an_earlier_fit_and_not_to_an_earlier_correction(senses):
    first = senses.model("jaguar").fitted_at
    learn_from(senses, posts("guitar", 60))
    senses.correct("jaguar", Alias("jag"))
    with pytest.raises(StreamprocError, match=r"Kept: 1, 2\.$"):
        senses.roll_back("jaguar", 9)
    senses.roll_back("jaguar")
    assert senses.model("jaguar").fitted_at == first


@pytest.mark.parametrize("is_refitted", [False, True])
def test_a_removed_pin_takes_away_what_it_taught(senses, is_refitted):
    before = labels_of(senses)
    pins = ("engine", "wheels", "diesel", "dealer", "sedan")
    senses.correct("jaguar", *(Pin("new", phrase) for phrase in pins))
    assert senses.label("jaguar gearbox brakes horsepower")[0].name == "new"
    if is_refitted:
        learn_from(senses, mixed(1, car=10, cat=10, team=10))
    senses.correct("jaguar", *(Pin("new", phrase, remove=True) for phrase in pins))
    assert [label[0] for label in labels_of(senses)] == [label[0] for label in before]
    assert is_refitted or labels_of(senses) == before


def test_undo_passes_over_the_teacher_whose_answers_go_with_their_sense():
    senses, post = small(), Post("1", "jaguar prey")
    senses.correct("jaguar", Pin("zoo", "zoo"))
    senses.correct("jaguar", Answer(post, "zoo", "teacher"))
    assert [entry.by for entry in senses.corrections("jaguar")] == ["user", "teacher"]
    assert senses.undo("jaguar").summary == 'Pinned "zoo" to "zoo"'
    assert senses.label([post])[0].sense == "jaguar-2"
    assert senses.model("jaguar").senses == jaguar().senses


def test_the_history_says_what_was_done_and_holds_no_text():
    senses = small()
    for edits in (
        [Name("jaguar-1", "the car")],
        [Name("the car", "the car")],
        [Pin("the car", "XF", match_case=True), Send("the car", "cars")],
        [Answer(Post("7", "jaguar secret"), "the car")],
        [Answer(Post(str(at), "jaguar secret"), "the car" if at else None) for at in range(3)],
        [Send("the car", None), Freeze(False), Alias("jag"), Mute("a"), Mute("b")],
    ):
        senses.correct("jaguar", *edits)
    assert [(entry.number, entry.summary) for entry in senses.corrections("jaguar")] == [
        (1, 'Gave "engine" the name "the car"'),
        (2, 'Pinned "XF" with these capitals to "the car"; routed "the car" to "cars"'),
        (3, 'Answered that a post means "the car"'),
        (4, 'Answered 3 posts: 2 "the car", 1 taken back'),
        (
            5,
            'Ended the route of "the car"; unfroze the model; added the spelling "jag"; and 2 more',
        ),
    ]
    assert [post.text for post in senses.corrections("jaguar")[2].posts] == ["jaguar secret"]
    assert "secret" not in repr(senses.model("jaguar").corrections)


@pytest.mark.parametrize("limit", ["MOST_CORRECTIONS", "_MOST_FACTS"])
def test_the_oldest_corrections_leave_the_history(monkeypatch, limit):
    monkeypatch.setattr(history, limit, 3)
    senses = small()
    for author in "abcde":
        senses.correct("jaguar", Mute(author))
    assert [entry.number for entry in senses.corrections("jaguar")] == [3, 4, 5]


names = st.sampled_from(["jaguar-1", "jaguar-2", "jaguar-3", "jaguar-4", "a", "b", "other"])
by = st.sampled_from(["user", "teacher"])
phrases = st.sampled_from("xy")
any_edit = st.one_of(
    st.builds(Name, names, st.sampled_from(["a", "b", None])),
    st.builds(Merge, st.lists(names, min_size=1, max_size=2), names),
    st.builds(Move, st.sampled_from([topic.id for topic in jaguar().topics]), names),
    st.builds(Pin, names, phrases, st.booleans(), st.booleans()),
    st.builds(Exclude, names, phrases),
    st.builds(Alias, phrases, st.none() | names),
    st.builds(Answer, st.sampled_from([Post("1", "jaguar"), Post("2", "jaguar x")]), names, by),
    st.builds(Describe, names, st.sampled_from(["a cat", None]), by),
    st.builds(Send, names, st.sampled_from(["cars", None])),
    st.builds(Delete, names),
    st.builds(DropTeacher),
    st.builds(Mute, phrases),
)


def state(senses):
    model = senses.model("jaguar")
    return set(facts_of(model)), set(model.senses), model.topics


@given(st.lists(any_edit, max_size=10))
def test_any_corrections_undone_in_turn_lead_back_through_the_same_states(edits):
    senses, states = small(), []
    senses.correct("jaguar", Freeze())
    for edit in edits:
        before = state(senses)
        with suppress(StreamprocError):
            if number := senses.correct("jaguar", edit).number:
                states.append((number, before))
    for number, before in reversed(states):
        senses.undo("jaguar", number)
        assert state(senses) == before


@given(st.lists(any_edit, min_size=2, max_size=10), st.permutations(range(2, 12)))
def test_any_corrections_undone_in_any_order_leave_a_sound_model(edits, numbers):
    senses = small()
    senses.correct("jaguar", Freeze())
    for edit in edits:
        with suppress(StreamprocError):
            senses.correct("jaguar", edit)
    for number in numbers:
        with suppress(StreamprocError):
            senses.undo("jaguar", number)
        model = senses.model("jaguar")
        given_names = [sense.name for sense in model.senses if sense.named]
        assert len(given_names) == len(set(given_names))
        assert all(s.name for s in model.corrections.senses if s.route or s.description)
        assert {topic.sense for topic in model.topics} <= {sense.id for sense in model.senses}
        assert label_of(model, "jaguar x y engine").id == "1"


def test_an_effect_has_the_names_that_change_and_counts_the_posts_of_each_phrase(senses):
    car, cat = sense_of(senses, "car"), sense_of(senses, "cat")
    found = next(sense.name for sense in senses.model("jaguar").senses if sense.id == cat)
    senses.correct("jaguar", Name(car, "car"))
    merge = senses.correct("jaguar", Merge(["car"], cat), dry_run=True)
    assert [(each.before_name, each.after_name) for each in merge.shifts] == [(found, "car")]
    assert merge.summary == f'Merged "car" with "{found}"'
    holding = sum("engine" in post.text.split() for post in senses.repository.sample("jaguar"))
    pins = senses.correct("jaguar", Pin("car", "engine"), Pin("car", "zeppelin"), dry_run=True)
    assert pins.phrases == {"engine": holding, "zeppelin": 0}
    assert holding


@pytest.mark.parametrize("phrase", ["zoo OR park", '"big cat"', "cub*", "cat NEAR/3 zoo"])
@pytest.mark.parametrize("kind", [Pin, Exclude])
def test_a_phrase_that_is_written_as_a_query_is_refused(kind, phrase):
    with pytest.raises(StreamprocError, match="written as a query"):
        small().correct("jaguar", kind("jaguar-2", phrase))


def test_corrections_and_undos_put_earlier_labels_out_of_date_and_a_refit_does_not(senses):
    senses.correct("jaguar", Pin("zoo", "zoo"))
    pinned = senses.model("jaguar").version
    learn_from(senses, posts("car", 20, seed=5))
    assert senses.model("jaguar").corrected_in == pinned
    senses.undo("jaguar")
    assert senses.model("jaguar").corrected_in == pinned + 2
