import uuid
from itertools import pairwise

import msgspec
import pytest
from msgspec.structs import replace

from streamproc import Post, Senses, StreamprocError, edits
from streamproc.audit import pool
from streamproc.audit.intervals import Estimate
from streamproc.audit.stored import true_posts
from streamproc.posts.record import Batch, Deletion
from streamproc.senses.teacher import TeacherError
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.recovery.preparation import verify
from streamproc.store.recovery.snapshots import Snapshots
from tests.audit.jaguars import POSTS, Judge, is_car, truth


def test_it_measures_the_feed_and_changes_no_label(senses):
    before = senses.label(POSTS)
    audit = senses.audit("jaguar", POSTS, judge := Judge())
    assert len({post.id for post in judge.asked}) == len(judge.asked) == audit.judged == 100
    figures = audit.precision, audit.recall, audit.share
    for estimate, true in zip(figures, truth(senses), strict=True):
        assert estimate.low <= true <= estimate.high < estimate.low + 0.25
    assert (audit.posts, audit.since, audit.until) == (400, POSTS[0].time, POSTS[-1].time)
    assert senses.label(POSTS) == before
    feed = {label.id for label in before if label.name == "car"}
    assert {(p.id in feed, is_car(p.id)) for p in audit.wrong} == {(True, False)}
    assert {(p.id in feed, is_car(p.id)) for p in audit.missed} == {(False, True)}
    assert "from 2026-05-01 to 2026-05-20" in audit.summary
    assert "agreement with that model" in audit.summary


def test_the_judge_sees_no_label_in_a_post_or_in_their_order(senses):
    labelled = [msgspec.to_builtins(post) | {"verdict": post.id[:3]} for post in POSTS]
    senses.audit("jaguar", labelled, judge := Judge())
    assert judge.meanings == {"car": "the car maker"}
    assert not any(post.fields for post in judge.asked)
    is_in = [label.name == "car" for label in senses.label(judge.asked)]
    assert sum(a != b for a, b in pairwise(is_in)) > 30


def test_the_seed_decides_the_sample(senses):
    judges = [Judge() for _ in range(3)]
    for judge, seed in zip(judges, (1, 1, 2), strict=True):
        senses.audit("jaguar", POSTS, judge, seed=seed)
    assert judges[0].asked == judges[1].asked != judges[2].asked


def test_a_post_that_has_taught_is_no_evidence_nor_is_its_copy(senses):
    senses.correct("jaguar", *senses.audit("jaguar", POSTS, first := Judge()).answers())
    copy = replace(first.asked[0], id="car-copy")
    audit = senses.audit("jaguar", [*POSTS, copy], second := Judge(), questions=400)
    assert {post.text for post in first.asked}.isdisjoint(post.text for post in second.asked)
    assert (audit.posts, audit.left_out) == (300, 101)
    scores = senses.evaluate("jaguar", [(post, "car") for post in POSTS])
    assert [score.answers for score in scores] == [300]


def test_evaluate_has_intervals(senses):
    answers = [(post, "car" if is_car(post.id) else "other") for post in POSTS[:100]]
    for score in senses.evaluate("jaguar", answers):
        low, high = score.recall_interval
        assert score.recall - 0.2 < low < score.recall < high
        assert score.precision_interval[0] < score.precision < score.precision_interval[1]


def test_quality_is_the_latest_audit_until_a_correction_outdates_it(senses, tmp_path):
    assert senses.quality("jaguar") is None
    senses.audit("jaguar", POSTS, Judge(), questions=20)
    audit = senses.audit("jaguar", POSTS, Judge())
    senses.save(tmp_path / "model")
    assert Senses.load(tmp_path / "model").quality("jaguar", "car") == audit
    senses.correct("jaguar", edits.Send("car", "cars"))
    assert not senses.quality("jaguar").outdated
    senses.correct("jaguar", edits.Pin("car", "zoo"))
    assert senses.quality("jaguar").outdated
    senses.undo("jaguar")
    assert senses.quality("jaguar") == audit


def test_a_stored_audit_holds_no_text_and_comes_back_from_the_changelog(senses, redis):
    old, new = (RedisRepository(Database(redis, uuid.uuid4().hex)) for _ in range(2))
    verify(old, list)
    Senses(old).adopt(senses)
    audit = Senses(old).audit("jaguar", POSTS, judge := Judge())
    stored = b"".join(old.audits("jaguar").values())
    assert not any(post.text.encode() in stored for post in judge.asked)
    Snapshots(new).put_back(Snapshots(old).take("jaguar"))
    assert Senses(new).quality("jaguar") == audit


def test_an_audit_of_a_newer_format_is_refused(senses):
    newer = msgspec.msgpack.encode({"format": 99, "time": 0})
    sense = senses.audit("jaguar", POSTS, Judge()).sense
    senses.repository.keep_audits("jaguar", {f"audit:{sense}": newer})
    with pytest.raises(StreamprocError, match="newer streamproc"):
        senses.quality("jaguar")


def test_a_sense_with_no_name_is_given_to_the_judge_by_its_keywords(senses):
    [cat] = senses.label("A jaguar hunting prey in the rainforest jungle")

    def judge(term, meanings, posts):
        assert "as in posts about" in meanings[cat.name]
        return [cat.name if post.id.startswith("cat") else "car" for post in posts]

    assert senses.audit("jaguar", POSTS, judge, cat.sense).recall.value > 0.9
    assert senses.quality("jaguar") is None


def test_posts_that_get_no_answer_are_counted_as_such(senses):
    def flaky(term, meanings, posts):
        replies = judge(term, meanings, posts)
        if len(judge.asked) == 20:
            raise TeacherError("A bad reply")
        return [None, *replies[1:]]

    judge = Judge()
    audit = senses.audit("jaguar", POSTS, flaky)
    assert (audit.judged, audit.skipped) == (81, 19)


@pytest.mark.parametrize(
    ("posts", "judge", "more", "message"),
    [
        (["no such word"], Judge(), {}, "nothing to audit"),
        (POSTS, Judge(), {"sense": "boat"}, "no sense 'boat'"),
        (POSTS, Judge(), {"questions": 0}, "from 1 to"),
        (POSTS, Judge(), {"questions": 1}, "takes more answers"),
        (POSTS, lambda *_: ["car"], {}, "1 answers for 10"),
        (POSTS, lambda *_: [None] * 10, {}, "No post was judged"),
    ],
)
def test_what_cannot_be_measured_is_refused(senses, posts, judge, more, message):
    with pytest.raises(StreamprocError, match=message):
        senses.audit("jaguar", posts, judge, **more)
    assert senses.quality("jaguar") is None


def test_repeats_count_once_and_deleted_posts_not_at_all(senses):
    model = senses.model("jaguar")
    cat = next(post for post in POSTS if post.id.startswith("cat"))
    edited = [Post(post.id, cat.text) for post in POSTS[:50]]
    batches = [Batch(POSTS), Batch(edited, [Deletion(post.id) for post in POSTS[-30:]])]
    found = pool.pool_of(batches, model, model.corrections.senses[0].id, 0, 0)
    assert found.feed.size + found.rest.size == 370
    assert not {post.id for post in found.feed.posts} & {post.id for post in edited}


def test_more_posts_than_the_pool_holds_are_all_counted(senses, monkeypatch):
    monkeypatch.setattr(pool, "MOST_POOLED", 40)
    audit = senses.audit("jaguar", POSTS, Judge(), questions=60)
    feed = sum(label.name == "car" for label in senses.label(POSTS))
    assert (audit.posts, audit.feed) == (400, feed)
    assert audit.share.low <= truth(senses)[2] <= audit.share.high


def test_a_true_count_is_given_only_for_the_posts_that_were_audited(senses):
    audit = senses.audit("jaguar", POSTS, Judge(), questions=400)
    count = audit.count.value
    assert true_posts(audit, "2026-05-01", "2026-06-01", 400) == Estimate(count, count, count)
    assert true_posts(audit, None, None, 410).high == count + 10
    assert true_posts(audit, None, None, 800) is None
    stored = msgspec.json.decode(msgspec.json.encode(audit), type=type(audit))
    assert b".0" not in msgspec.json.encode(true_posts(stored, None, None, 400))
    assert true_posts(audit, "2026-05-02", None, 400) is None
