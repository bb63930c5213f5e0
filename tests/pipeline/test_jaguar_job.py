"""The job in docs/guides/one-meaning.md, on Kafka."""

from streamproc import Senses
from tests.running import DEMO_FILE, demo_posts, eventually, records

CARS = ["Jaguar engine and gearbox serviced at the dealer", "The new electric Jaguar sedan"]
OTHERS = ["A wild jaguar hunts in the rainforest", "Jaguar quarterback throws a touchdown"]


def posts(prefix, texts):
    return [{"id": f"{prefix}{at}", "text": text} for at, text in enumerate(texts)]


def test_a_routed_sense_keeps_its_posts_through_a_refit_and_a_restart(pipeline, streamproc, redis):
    cars, place = f"{pipeline.name}-cars", pipeline.place
    jaguars = [post for post in demo_posts() if "jaguar" in post["text"].lower()]
    pipeline.produce(jaguars[:140])
    pipeline.drain("--term", "jaguar")
    live = Senses.connect(redis, pipeline.name)
    first = live.model("jaguar")

    worker = pipeline.start("--term", "jaguar")
    streamproc("name", "jaguar", *{label.sense for label in live.label(CARS)}, "car", *place)
    assert (
        "itself"
        in streamproc("route", "jaguar", "car", "--to", pipeline.input, *place, status=1).stderr
    )
    streamproc("route", "jaguar", "car", "--to", cars, *place)
    pipeline.produce([*jaguars[140:], *posts("before", CARS + OTHERS)])
    eventually(lambda: live.model("jaguar").fitted_at > first.fitted_at)
    eventually(lambda: pipeline.counts("totals")["posts"] == len(jaguars) + 4)
    worker.terminate()
    assert worker.wait(60) == 0

    pipeline.produce([*posts("after", CARS + OTHERS), {"id": "before0", "status": "deleted"}])
    pipeline.drain("--term", "jaguar")
    routed = pipeline.read(cars)
    labels = [each for each in routed if each["status"] != "deleted"]
    probes = sorted(each["id"] for each in labels if not each["id"].isdigit())
    assert probes == ["after0", "after1", "before0", "before1"]
    assert {each["name"] for each in labels} == {"car"}
    assert {"id": "before0", "status": "deleted"} in routed
    assert "rename" in {event["event"] for event in pipeline.read(f"{pipeline.output}.senses")}


def test_relabelling_mends_the_past_and_counts_nothing(pipeline, streamproc, kafka):
    cars, place = f"{pipeline.name}-cars", pipeline.place
    streamproc("ingest", DEMO_FILE, "--kafka", kafka, "--topic", pipeline.input)
    pipeline.drain("--term", "jaguar")
    streamproc("pin", "jaguar", "car", "zzz", *place)
    streamproc("route", "jaguar", "car", "--to", cars, *place)
    late = [
        post | {"time": "2026-12-01T00:00:00Z"}
        for post in posts("p", ["jaguar zzz", "jaguar yyy", "jaguar yyy gone"])
    ]
    pipeline.produce([*late, {"id": "p2", "status": "deleted"}])
    pipeline.drain()
    counts, published = pipeline.counts("senses:jaguar"), len(pipeline.read())

    streamproc("pin", "jaguar", "car", "yyy", *place)
    streamproc("exclude", "jaguar", "car", "zzz", *place)
    streamproc("relabel", "--since", "2026-11-01", *pipeline.flags)
    latest = {each["id"]: each["status"] for each in pipeline.read(cars)}
    assert latest == {"p0": "deleted", "p1": "labelled", "p2": "deleted"}
    assert len(pipeline.read()) == published + 2
    assert pipeline.counts("senses:jaguar") == counts


def test_terms_come_and_go_without_a_restart_and_stay_so_after_one(pipeline, streamproc):
    flags = ("--term", "jaguar", "--term", "python")
    pipeline.produce(posts("a", ["jaguar python apple"]))
    worker = pipeline.start(*flags)
    eventually(lambda: pipeline.counts("totals"))
    streamproc("terms", "--add", "apple", "--remove", "python", *pipeline.place)
    pipeline.produce(posts("b", ["jaguar python apple"]))
    eventually(lambda: pipeline.counts("totals")["posts"] == 2)
    (status,) = records(streamproc("status", "--json", *pipeline.place).stdout)
    assert [each["term"] for each in status["terms"]] == ["apple", "jaguar"]
    worker.terminate()
    worker.wait(60)
    pipeline.produce(posts("c", ["jaguar python apple"]))
    pipeline.drain(*flags)
    assert pipeline.counts("posts") == {"jaguar": 3, "python": 1, "apple": 2}
