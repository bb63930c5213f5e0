import json
import re
from collections import Counter
from datetime import datetime, timedelta

from streamproc.posts.record import Deletion
from streamproc.senses.labelling.label import Label
from streamproc.web.report import Report
from streamproc.web.report.posts import MOST_POSTS, HeldPosts
from tests.running import DEMO_FILE, DEMO_TERMS, demo_posts, records


def label(id, sense="a-1", **more):
    return Label(str(id), "a", "labelled", sense, sense, 1, [], 1, "", **more)


def test_a_report_of_one_sense_holds_its_posts_and_no_others(streamproc, tmp_path):
    flags = (*DEMO_TERMS, "--only", "jaguar-1", "--unsure-below", 0.97, "--report", "r.html")
    kept = records(streamproc("label", DEMO_FILE, *flags).stdout)
    inside = re.search('id="report">(.*?)</script>', (tmp_path / "r.html").read_text("utf-8"))
    data = json.loads(inside[1])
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
