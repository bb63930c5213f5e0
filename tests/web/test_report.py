import json
import re
from collections import Counter
from datetime import datetime, timedelta

from streamproc import Senses
from streamproc.posts.record import Deletion
from streamproc.senses.labelling.label import Label
from streamproc.web.report import Report
from streamproc.web.report.posts import MOST_POSTS, HeldPosts
from tests.running import DEMO_FILE, DEMO_TERMS, demo_posts, records


def label(id, sense="a-1", **more):
    return Label(str(id), "a", "labelled", sense, sense, 1, [], 1, "", **more)


def data_in(report):
    return json.loads(re.search('id="report">(.*?)</script>', report.read_text("utf-8"))[1])


def test_a_report_of_one_sense_holds_its_posts_and_no_others(streamproc, tmp_path):
    flags = (*DEMO_TERMS, "--only", "jaguar-1", "--unsure-below", 0.97, "--report", "r.html")
    kept = records(streamproc("label", DEMO_FILE, *flags).stdout)
    data = data_in(tmp_path / "r.html")
    ((term, own),) = data["terms"].items()
    assert (term, own["summary"]["labels"]) == ("jaguar", {"jaguar-1": len(kept)})
    assert [sense["id"] for sense in own["summary"]["senses"]] == ["jaguar-1"]
    assert {keyword["sense"] for keyword in own["graph"]["keywords"]} == {"jaguar-1"}
    assert {post["id"] for post in own["posts"]} == {each["id"] for each in kept}
    everything = json.dumps(data)
    held = {post["text"] for post in demo_posts() if json.dumps(post["text"]) in everything}
    assert held == {each["text"] for each in kept}


def test_a_long_file_is_counted_exactly_in_bounded_memory():
    report, start = Report(), datetime(2020, 1, 1)
    for batch in range(20):
        times = [start + timedelta(minutes=7 * (batch * 3000 + at)) for at in range(3000)]
        report.add(len(times), [label(time, time=f"{time:%FT%TZ}") for time in times])
    assert len(report.moments("a")) < 20_000
    assert sum(counts["a-1"] for counts in report.moments("a").values()) == 60_000


def test_a_rare_sense_keeps_all_its_posts_beside_a_flood():
    held = HeldPosts()
    held.add([label(f"rare {at}", "a-2") for at in range(40)], [])
    for batch in range(10):
        held.add([label((batch, at)) for at in range(MOST_POSTS // 2)], [])
    senses = Counter(each.sense for each in held.by_term()["a"])
    assert senses == {"a-2": 40, "a-1": MOST_POSTS - 40}


def test_deleted_posts_and_accounts_are_left_out():
    held = HeldPosts()
    held.add([label(1), label(2, author="gone"), label(3, author="here")], [])
    held.add([], [Deletion("1"), Deletion.of_account("gone")])
    assert [each.id for each in held.by_term()["a"]] == ["3"]


def test_a_report_has_the_true_count_of_an_audit_of_its_own_posts_only(tmp_path, monkeypatch):
    senses = Senses.learn(demo_posts(), meanings={"jaguar": {"car": "the British car maker"}})
    audit = senses.audit("jaguar", demo_posts(), lambda term, meanings, posts: ["car"] * len(posts))
    monkeypatch.setattr(senses, "quality", lambda _, sense: audit if sense == audit.sense else None)

    def true_counts(posts):
        report = Report()
        report.add(len(posts), senses.label(posts))
        report.save(senses, tmp_path / "r.html")
        feeds = data_in(tmp_path / "r.html")["comparison"]["feeds"]
        return {
            each["name"]: each["true_posts"]["value"] for each in feeds if each.get("true_posts")
        }

    assert true_counts(demo_posts()) == {"car": audit.count.value}
    assert true_counts([post | {"time": "2020-01-01T00:00:00Z"} for post in demo_posts()]) == {}
