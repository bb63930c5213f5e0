"""Posts that are only a link card, through everything that stores or labels a post."""

from streamproc import Senses
from streamproc.senses.corrections.edits import Pin
from tests.running import demo_posts, records, write_records

POSTS = [post for post in demo_posts() if "jaguar" in post["text"].lower()]
CARDS = [post | {"text": "", "attached": {"card": post["text"]}} for post in POSTS]
CARD_OF = {post["id"]: post["attached"] for post in CARDS}


def assert_whole(labels):
    assert labels
    for label in labels:
        assert (label["text"], label["found_in"]) == ("", "card")
        assert label["attached"] == CARD_OF[label["id"]]


def test_cards_teach_what_texts_do_and_last_in_a_saved_model(tmp_path):
    Senses.learn(CARDS, "jaguar").save(tmp_path / "model")
    loaded, plain = Senses.load(tmp_path / "model"), Senses.learn(POSTS, "jaguar")
    for senses in (loaded, plain):
        senses.correct("jaguar", Pin("car", "brakes"))  # This learns again from the sample.
    labels = loaded.label(CARDS)
    assert_whole(labels)
    assert len({label.sense for label in labels}) > 1
    assert [x.name for x in labels] == [x.name for x in plain.label(POSTS)]


def test_cards_last_through_ingest_and_relabel(pipeline, streamproc, tmp_path):
    write_records(tmp_path / "cards.jsonl", CARDS)
    kafka = ["--kafka", pipeline.kafka]
    streamproc("ingest", "cards.jsonl", *kafka, "--topic", pipeline.input)
    pipeline.drain("--term", "jaguar")
    streamproc("relabel", *kafka, *pipeline.place)
    labels = pipeline.read()
    assert len(labels) == 2 * len(CARDS)
    assert_whole(labels)
    assert len({label["sense"] for label in labels[-len(CARDS) :]}) > 1


def test_cards_are_searched_and_relabelled_in_an_embedded_run(streamproc, tmp_path):
    write_records(tmp_path / "cards.jsonl", CARDS)
    streamproc("run", "--drain", "--term", "jaguar", "--input", "cards.jsonl", "-o", "out.jsonl")
    streamproc("pin", "jaguar", "stoppers", "brakes")
    streamproc("relabel")
    streamproc("posts", "jaguar", "--search", "brakes", "-o", "found.jsonl")
    found = records((tmp_path / "found.jsonl").read_text())
    assert_whole(found)
    assert {label["name"] for label in found} == {"stoppers"}
    labels = records((tmp_path / "out.jsonl").read_text())
    assert len(labels) > len(CARDS)
    assert_whole(labels)
