"""The commit path, a step at a time."""

import json

import pytest
from confluent_kafka import KafkaError, KafkaException
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamproc.entities.record import Links
from streamproc.pipeline.transport import UnavailableError
from streamproc.pipeline.worker import screening, worker
from streamproc.pipeline.worker.withdrawals import place_again
from streamproc.posts.record import Deletion, Post, ReadOptions
from streamproc.senses.corrections.edits import Pin, Send
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.labelling.routes import Withdrawal
from streamproc.store.ledger.ledger import Entry, Ledger
from streamproc.store.monitoring.status import read_status
from streamproc.store.samples.candidates import Candidates
from tests.faults.recount import Expected, check_counts, check_output, check_route
from tests.faults.scenario import check_samples
from tests.pipeline.rig import Rig

IDS = st.sampled_from("abc")
TEXTS = st.lists(
    st.sampled_from(["jaguar", "apple", "engine", "pie", "zoo"]), min_size=1, max_size=4
)
POSTS = st.fixed_dictionaries({"id": IDS, "text": TEXTS.map(" ".join)})
DELETIONS = st.fixed_dictionaries({"id": IDS, "status": st.just("deleted")})
BATCHES = st.lists(st.lists(st.one_of(*[POSTS] * 5, DELETIONS), min_size=1, max_size=5), max_size=5)


def routing(redis, **options):
    rig = Rig(redis, **options)
    rig.senses.correct("jaguar", Pin("car", "engine"), Send("car", "picked"))
    rig.senses.correct("apple", Pin("fruit", "pie"), Send("fruit", "picked"))
    return rig


@pytest.fixture
def rig(redis, monkeypatch):
    monkeypatch.setattr(worker, "_RETRY_SECONDS", 0)
    return routing(redis)


def post(id, text, **more):
    return {"id": id, "text": text, **more}


def told(records):
    return [
        each.get("text") or ("withdrawn" if "withdrawn" in each else "deleted") for each in records
    ]


@settings(max_examples=60)
@given(BATCHES, st.data())
def test_however_edits_and_deletions_are_batched_the_records_are_the_same(redis, batches, data):
    rig = routing(redis)
    for batch in batches:
        if data.draw(st.booleans(), label="a crash before the commit"):
            rig.label(*batch)
            rig.restart()
        rig.send(*batch)
    messages = [json.dumps(each).encode() for batch in batches for each in batch]
    expected, output = Expected.of(dict(enumerate(messages)), ["apple", "jaguar"]), rig.output()
    check_output(expected, output, [])
    check_route(expected, output, rig.output("picked"), lambda label: label["name"])
    check_counts(expected, output, rig.counts)
    check_samples(expected, rig.senses.repository)


def test_an_edit_leaves_its_route_and_then_the_labels(rig):
    for text in ("jaguar engine", "jaguar engine oil", "jaguar zoo", "zoo"):
        rig.send(post("1", text))
    assert told(rig.output("picked")) == ["jaguar engine", "jaguar engine oil", "withdrawn"]
    assert told(rig.output()) == ["jaguar engine", "jaguar engine oil", "jaguar zoo", "withdrawn"]
    assert rig.output()[-1] == {"id": "1", "status": "deleted", "withdrawn": True}


@pytest.mark.parametrize("together", [True, False])
def test_a_deleted_post_goes_nowhere_again_whatever_it_says(rig, together):
    messages = [post("1", "jaguar engine"), {"id": "1", "status": "deleted"}]
    messages += [post("1", "jaguar engine"), post("1", "zoo")]
    for batch in [messages] if together else [[each] for each in messages]:
        rig.send(*batch)
    assert told(rig.output()) == told(rig.output("picked")) == ["jaguar engine", "deleted"]


@pytest.mark.parametrize("together", [True, False])
def test_a_deleted_accounts_posts_leave_the_samples_and_do_not_come_back(rig, together):
    own = post("1", "jaguar engine", author="ann", time="2026-05-01T11:00:00Z")
    gone = {"id": "account:ann", "status": "deleted", "account": "ann"}
    gone["time"] = "2026-05-01T12:00:00Z"
    rig.send(own, post("2", "jaguar zoo", author="bob"))
    assert set(rig.senses.repository.posts("jaguar", "123")) == {"1", "2"}
    rest = [gone, own, own | {"id": "3"}]
    for batch in [rest] if together else [[each] for each in rest]:
        rig.send(*batch)
    assert set(rig.senses.repository.posts("jaguar", "123")) == {"2"}
    rig.send(own | {"id": "4", "text": "jaguar engine again", "time": "2026-05-02T00:00:00Z"})
    assert told(rig.output("picked")) == ["jaguar engine", "deleted", "jaguar engine again"]
    assert rig.output("picked")[1] == gone
    assert read_status(rig.database).totals["suppressed"] == 2


def test_a_label_carries_all_that_is_known_of_its_post(redis):
    rig = routing(redis, reading=ReadOptions(keep=("likes",)))
    known = {"author": "ann", "time": "2026-05-01T12:00:00Z", "lang": "en", "url": "https://a.b/1"}
    rig.send(post("1", "jaguar engine", likes=3, **known))
    for (label,) in (rig.output(), rig.output("picked")):
        assert label.items() >= post("1", "jaguar engine", fields={"likes": 3}, **known).items()


def test_counts_go_by_name_too(rig):
    rig.send(post("1", "jaguar engine"), post("2", "jaguar zoo"))
    assert rig.counts("named:jaguar") == {"car": 1, "unsure": 1}


def test_a_sense_is_announced_before_a_label_names_it(rig):
    labelled = rig.label(post("1", "jaguar engine"))
    assert labelled.results.labels[0].sense in {event.sense for event in rig.transport.events}


@pytest.mark.parametrize(
    "fault", [KafkaException(KafkaError(KafkaError._TIMED_OUT)), UnavailableError("it", "down")]
)
def test_a_batch_that_is_not_published_is_neither_counted_nor_remembered(rig, monkeypatch, fault):
    def fail(*_):
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(rig.transport, "publish", fail)
        rig.send(post("1", "jaguar"), {"id": "1", "status": "deleted"})
    assert (rig.counts("totals"), rig.transport.faults) == ({}, [fault])
    assert not rig.worker.health.is_ready()
    rig.send(post("1", "jaguar"))
    assert told(rig.output()) == ["jaguar"]
    assert rig.worker.health.is_ready()


def test_a_batch_whose_input_another_worker_has_counted_is_not_published(rig):
    stale = rig.label(post("1", "jaguar"))
    rig.send(post("1", "jaguar"))
    rig.worker.commit(stale)
    assert (len(rig.output()), rig.counts("posts")) == (1, {"jaguar": 1})


def test_input_that_was_counted_before_is_published_and_its_edits_followed(rig):
    rig.send(post("1", "jaguar engine"), counted=False)
    assert not rig.senses.repository.posts("jaguar", "1")
    rig.send(post("1", "zoo"), counted=False)
    assert told(rig.output("picked")) == ["jaguar engine", "withdrawn"]
    assert rig.counts("totals") == {}


def test_a_recount_publishes_nothing_and_counts_only_labels_that_went_out(rig):
    class Published:
        def load_more(self):
            return False

        def restore(self, labels):
            for label in labels:
                label.sense = "jaguar-9"
            return [label.term == "jaguar" for label in labels]

        def others(self, posts, labels):
            return [replace(labels[0], id="3", term="fox")]

    posts = post("1", "apple jaguar"), post("2", "apple"), post("3", "fox")
    rig.send(*posts, published=Published())
    assert rig.output() == []
    assert rig.senses.repository.posts("jaguar", "1")
    assert rig.counts("posts") == {"jaguar": 1, "fox": 1}
    assert rig.counts("senses:jaguar") == {"jaguar-9": 1}
    assert rig.counts("totals") == {"posts": 3, "labels": 2, "unmatched": 1}


def test_long_posts_are_labelled_in_parts_and_one_past_the_limit_is_refused_alone(rig, monkeypatch):
    monkeypatch.setattr(screening, "MOST_LABEL_CHARACTERS", 100)
    monkeypatch.setattr(screening, "_CHARACTERS_AT_ONCE", 60)
    texts = ["apple jaguar".ljust(length, ".") for length in (50, 51, 49)] + [
        "jaguar".ljust(99, ".")
    ]
    labelled = rig.label(*(post(str(at), text) for at, text in enumerate(texts)))
    rig.worker.commit(labelled)
    assert len(labelled.entry.tallies) > 2
    assert [each["id"] for each in rig.output()] == ["0", "0", "2", "2", "3"]
    assert [each.id for each in labelled.results.dead_letters] == ["1"]
    assert rig.counts("totals") == {"posts": 3, "labels": 5, "dead_letters": 1}
    assert read_status(rig.database).dead_letter_reason == screening.TOO_MANY_TERMS


def test_a_relabelled_post_that_is_not_remembered_is_withdrawn_from_routes_it_is_not_in(rig):
    rig.send(post("known", "jaguar zoo"))
    models, texts = (
        rig.worker.models,
        {"known": "jaguar zoo", "old": "jaguar zoo", "other": "apple"},
    )
    rig.worker.remembered.refresh(placements=True)
    matches = models.labeller.matcher.match([Post(*each) for each in texts.items()])
    labels, window = models.labeller.label_matches(matches).labels, rig.worker.remembered.placements
    placed = place_again(window, matches, labels, models.router, ["jaguar"])
    assert placed.routed == {"picked": [Withdrawal("old"), Withdrawal("other")]}
    # The last no longer holds the term, so it leaves the labels too, and its other term follows.
    assert [(each.id, getattr(each, "term", None)) for each in placed.labels] == [
        ("known", "jaguar"), ("old", "jaguar"), ("other", None), ("other", "apple"),
    ]  # fmt: skip


def test_a_worker_that_finds_its_place_again_forgets_what_redis_has_lost(rig):
    rig.send({"id": "1", "status": "deleted"})
    stale = rig.label(post("2", "jaguar"))
    rig.database.redis.delete(rig.database.key("remembered"))
    Ledger(rig.database).remember([rig.worker.remembered.addition([Deletion("3")])])
    Ledger(rig.database).commit(Entry({"input": (stale.entry.checkpoints["input"][0], "back")}))
    rig.worker.commit(stale)
    rig.send(post("1", "jaguar one"), post("3", "jaguar three"))
    assert told(rig.output()) == ["deleted", "jaguar one"]


def test_a_change_that_comes_while_a_batch_is_offered_counts_for_that_batch(rig, monkeypatch):
    offer = Candidates.offer

    def offer_and_change(candidates, matches):
        rig.senses.add_term("fox")
        return offer(candidates, matches)

    monkeypatch.setattr(Candidates, "offer", offer_and_change)
    rig.send(post("1", "fox"))
    assert [each["term"] for each in rig.output()] == ["fox"]


def test_a_worker_whose_staged_counts_are_lost_finds_its_place_again(rig, monkeypatch):
    resumed, ledger = [], rig.worker.ledger
    monkeypatch.setattr(rig.transport, "publish", lambda delivery, _: ledger.discard(delivery.id))
    monkeypatch.setattr(rig.transport, "resume", lambda: resumed.append(True))
    rig.send(post("1", "jaguar"))
    rig.worker.read()
    assert (resumed, rig.worker.health.posts) == ([True], 0)


def test_a_deleted_post_with_no_term_has_no_mentions_published_either(rig):
    class Linker:
        def link(self, posts):
            return [Links(post.id, []) for post in posts]

        def remember(self, *_):
            pass

    rig.worker.linker = Linker()
    rig.send({"id": "1", "status": "deleted"}, post("1", "Brazil"), post("2", "Peru"))
    assert rig.transport.results[0].mentions == [Links("2", []), Deletion("1")]


def break_matching(monkeypatch, step, is_bad):
    original = getattr(TermMatcher, step)

    def broken(matcher, given):
        return 1 / 0 if is_bad(matcher, given) else original(matcher, given)

    monkeypatch.setattr(TermMatcher, step, broken)


@pytest.mark.parametrize(
    ("step", "is_bad"),
    [
        ("__init__", lambda _, models: any(model.term == "bad" for model in models)),
        ("match", lambda matcher, _: "bad" in matcher.terms),
    ],
)
def test_a_term_that_cannot_be_labelled_stops_no_other(rig, monkeypatch, caplog, step, is_bad):
    break_matching(monkeypatch, step, is_bad)
    rig.senses.add_term("bad")
    rig.send(post("1", "bad jaguar"))
    rig.restart()
    rig.send(post("2", "bad apple"))
    assert [each["term"] for each in rig.output()] == ["jaguar", "apple"]
    assert "bad gets no labels" in caplog.text


def test_a_post_that_cannot_be_labelled_becomes_a_dead_letter(rig, monkeypatch):
    break_matching(monkeypatch, "match", lambda _, posts: any("bad" in x.text for x in posts))
    deletion = {"id": "3", "status": "deleted"}
    rig.send(post("1", "bad jaguar"), post("2", "jaguar"), deletion, post("3", "jaguar"))
    assert told(rig.output()) == ["jaguar", "deleted"]
    (letter,) = rig.transport.results[0].dead_letters
    assert (letter.id, letter.reason) == ("1", "labelling it failed with ZeroDivisionError")
    assert rig.counts("totals") == {
        "posts": 2,
        "labels": 1,
        "suppressed": 1,
        "deletions": 1,
        "dead_letters": 1,
    }


def test_a_term_that_is_added_while_a_batch_waits_learns_from_that_batch(rig):
    rig.worker.offering._wait = lambda *_: rig.senses.add_term("zebra")
    rig.send(*(post(str(at), f"apple zebra {at}") for at in range(200)))
    assert rig.counts("posts")["zebra"] == 200
    assert len(rig.senses.repository.latest("zebra", 500)) == 200
