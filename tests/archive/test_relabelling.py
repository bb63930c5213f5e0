"""After a correction the archive holds what the labeller says, and knows what was sent."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamproc import Post, StreamprocError
from streamproc.archive import relabelling
from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.senses.corrections import edits
from streamproc.senses.events import next_version
from streamproc.senses.labelling.labeller import Labeller
from tests.archive.records import ALL, add, by_name, deletion, ids, labels, stored_bytes
from tests.small import jaguar

TEXTS = ["jaguar Engine", "jaguar prey spots", "jaguar coach", "jaguar zzz", "jag lease"]
POSTS = [
    Post(str(at), text, ["ann", "bob"][at % 2], f"2026-03-0{1 + at % 3}T10:00:00Z")
    for at, text in enumerate(TEXTS * 2)
]
FIRST = edits.edited(jaguar(), [edits.Alias("jag")])
EDITS = [
    edits.Pin("fiona", "zzz"),
    edits.Exclude("jaguar-2", "spots"),
    edits.Mute("ann"),
    edits.Merge(["jaguar-3"], "jaguar-2"),
    edits.Move("jaguar-t2", "jaguar-2"),
    edits.Name("jaguar-1", "car"),
    edits.Alias("jag", remove=True),
    edits.Answer(POSTS[0], "jaguar-2"),
    edits.Answer(POSTS[5], "other"),
]


def corrected(old, *changes):
    """Each is a correction of the first model, so it also undoes the one before."""
    model, _ = next_version(old, edits.edited(FIRST, changes))
    return replace(model, corrected_in=model.version)


def relabel(archive, model):
    archive.follow_model(model)
    while archive.relabel_some(Labeller([model])):
        pass


def by_id(found):
    return {each.id: replace(each, model=None) for each in found}


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(EDITS), max_size=3, unique_by=id), min_size=1, max_size=3))
def test_every_view_agrees_with_the_labeller(corrections):
    model, sent = FIRST, Labeller([FIRST]).label(POSTS)
    with closing(Archive(None)) as archive:
        add(archive, *sent)
        for changes in corrections:
            model = corrected(model, *changes)
            relabel(archive, model)
            now = by_id(Labeller([model]).label(POSTS))
            senses = {post: each.sense or "unsure" for post, each in now.items()}
            assert (
                by_id(labels(archive)) == by_id(archive.held("jaguar", "0123456789").labels) == now
            )
            assert archive.totals("jaguar") == Counter(senses.values())
            for sense in set(senses.values()):
                query = Query("jaguar", (sense,), "jaguar OR jag", confidence_from=0.9)
                sure = {
                    post for post in now if senses[post] == sense and now[post].confidence >= 0.9
                }
                assert set(ids(archive, query)) == sure
                counted = archive.counts(Query("jaguar", (sense,)), "day")
                assert sum(row.posts for row in counted) == Counter(senses.values())[sense]
            status = archive.status("jaguar")
            differing = sum(senses.get(each.id) != (each.sense or "unsure") for each in sent)
            assert (status.posts, status.waiting, status.differing) == (len(now), 0, differing)


def test_progress_is_kept_and_labels_that_were_on_their_way_are_relabelled(archive, monkeypatch):
    monkeypatch.setattr(relabelling, "POSTS_AT_ONCE", 4)
    old, model = Labeller([FIRST]).label(POSTS), corrected(FIRST, edits.Pin("fiona", "zzz"))
    add(archive, *old[:6])
    archive.follow_model(model)
    archive.relabel_some(Labeller([model]))
    assert archive.status("jaguar").waiting == 2
    add(archive, *old[6:9], *Labeller([model]).label(POSTS[9:]), deletion(0))
    assert archive.status("jaguar").waiting == 4
    relabel(archive, model)
    assert archive.posts(Query("jaguar", ("fiona",))).sent == {"3": "unsure", "8": "unsure"}

    add(archive, *Labeller([model]).label(POSTS))
    status = archive.status("jaguar")
    assert (status.posts, status.waiting, status.differing) == (9, 0, 0)


def test_a_refit_changes_only_names_and_merges(archive):
    add(archive, *Labeller([jaguar()]).label(POSTS[:3]))
    refit, _ = next_version(jaguar(), jaguar(senses=jaguar().senses[:2], topics=[]))
    archive.follow_model(replace(refit, merged={"jaguar-3": "jaguar-1"}))
    assert (by_name(archive), archive.waiting()) == ({"engine": 2, "jungle": 1}, [])
    assert {each.sense for each in labels(archive, Query("jaguar", ("jaguar-3",)))} == {"jaguar-1"}
    with pytest.raises(StreamprocError, match=r"no sense 'team'. It has: engine, jungle"):
        archive.posts(Query("jaguar", ("team",)))


def test_versions_that_come_again_after_a_restore_are_not_trusted(archive):
    pinned = corrected(corrected(FIRST), edits.Pin("fiona", "zzz"))
    add(archive, *Labeller([pinned]).label(POSTS))
    relabel(archive, pinned)
    relabel(archive, restored := corrected(FIRST, edits.Mute("ann")))
    assert by_id(labels(archive)) == by_id(Labeller([restored]).label(POSTS))


def test_a_reader_does_not_wait_for_a_writer(archive, tmp_path):
    add(archive, *Labeller([FIRST]).label(POSTS))
    with closing(sqlite3.connect(tmp_path / "archive.sqlite")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        archive.follow_model(corrected(FIRST), wait=False)
        assert (archive.posts(ALL).total, archive.waiting()) == (10, [])


def test_a_new_label_holds_none_of_its_posts_words(archive, tmp_path):
    add(archive, *Labeller([FIRST]).label([Post("1", "jaguar DIESEL wheels")]))
    relabel(archive, corrected(FIRST, edits.Exclude("jaguar-3", "wheels")))
    assert labels(archive)[0].evidence == ["wheels", "diesel"]
    archive.close()
    assert stored_bytes(tmp_path).count(b"diesel") == 1
