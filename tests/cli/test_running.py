"""What `run` starts from, and what `status` says of it."""

import time

from streamproc import Senses
from streamproc.cli.main import cli
from streamproc.senses.corrections.edits import Name, Pin
from streamproc.senses.teacher import Usage
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.models.routes import report_route
from streamproc.store.models.teacher import Budget
from streamproc.store.private import visit_state
from streamproc.store.recovery.preparation import claim
from tests.running import demo_posts, records, write_records

RUN = ("run", "--input=posts.jsonl", "--drain", "--no-archive")


def test_a_saved_model_and_a_meaning_start_a_run_and_undo_no_later_work(streamproc, tmp_path):
    saved = Senses.learn([], ["jaguar"])
    saved.correct("jaguar", Pin("car", "engine"))
    saved.save(tmp_path / "saved.model")
    run = (*RUN, "--model=saved.model", "--meaning=apple: fruit = the fruit that is baked in pies")
    texts = ["jaguar engine", "an apple pie, baked with fruit from the orchard"]
    posts = [{"id": str(at), "text": text} for at, text in enumerate(texts * 2)]

    write_records(tmp_path / "posts.jsonl", posts[:2])
    assert [label["name"] for label in records(streamproc(*run).stdout)] == ["car", "fruit"]
    with visit_state(tmp_path / ".streamproc") as database:
        live = Senses(RedisRepository(database))
        live.correct("jaguar", Name("car", "motor"))
        live.correct("apple", Name("fruit", "food"))
    write_records(tmp_path / "posts.jsonl", posts)
    assert [label["name"] for label in records(streamproc(*run).stdout)] == ["motor", "food"]
    assert list(tmp_path.glob(".streamproc/archive*")) == []


def test_a_large_file_with_no_post_says_how_to_read_it_again(streamproc, tmp_path):
    write_records(tmp_path / "posts.jsonl", [{"id": at, "size": at} for at in range(30_000)])
    log = streamproc(*RUN, "--term=jaguar", status=1).stderr
    assert "Read nothing but 30,000 dead letters" in log
    assert "give a new --state" in log


def test_status_names_each_trouble(streamproc, redis, tmp_path):
    database = Database(redis, tmp_path.name)
    claim(database)
    RedisRepository(database).track("jaguar")
    database.redis.hset(database.key("totals"), "lost", 1200)
    report_route(database, "x_cars", "it collides with x.cars")
    Budget(database, "jaguar", 100).report(Usage(requests=3, prompt_tokens=900, error="HTTP 429"))
    place = ("--redis", redis, "--prefix", tmp_path.name)
    shown = streamproc("status", *place).stdout
    for part in ("1,200 messages expired", "x_cars: it collides", "3 requests", "900", "HTTP 429"):
        assert part in shown
    (found,) = records(streamproc("status", "--json", *place).stdout)
    assert (found["teacher"]["jaguar"]["requests"], [*found["failed_routes"]]) == (3, ["x_cars"])


def test_help_starts_with_the_everyday_options_and_leaves_none_out(streamproc):
    shown = streamproc("run", "--help").stdout
    assert shown.index("\n  --meaning ") < shown.index("\n  --port ") < shown.index("\n  --kafka ")
    flags = [flag for option in cli.commands["run"].params for flag in option.opts]
    assert [flag for flag in flags if flag not in shown] == []


def test_a_short_drain_does_the_refits_that_have_fallen_due_since_the_last(streamproc, tmp_path):
    posts, terms = demo_posts(), ["apple", "jaguar", "python"]
    first, later = [post for at, post in enumerate(posts) if at % 11], posts[::11]
    run = (*RUN, *(f"--term={term}" for term in terms))
    write_records(tmp_path / "posts.jsonl", first)
    streamproc(*run)
    with visit_state(tmp_path / ".streamproc") as database:
        before = RedisRepository(database).tracked()
        database.redis.hset(database.key("reviewed-at"), mapping=dict.fromkeys(terms, 1))
    write_records(tmp_path / "posts.jsonl", [*first, *later])
    time.sleep(1)  # a refit needs the model itself to be old too
    streamproc(*run, "--refit-every=1")
    with visit_state(tmp_path / ".streamproc") as database:
        assert RedisRepository(database).tracked() == {x: before[x] + 1 for x in terms}


def test_a_small_drain_with_a_meaning_waits_for_a_model_of_its_posts(streamproc, tmp_path):
    posts = [post for post in demo_posts() if "jaguar" in post["text"].lower()][:95]
    write_records(tmp_path / "posts.jsonl", posts)
    labels = records(streamproc(*RUN, "--meaning=jaguar: car = the maker of luxury cars").stdout)
    with visit_state(tmp_path / ".streamproc") as database:
        model = RedisRepository(database).model("jaguar")
    assert model.sample_size > 60
    assert {label["model"] for label in labels} == {model.version}
