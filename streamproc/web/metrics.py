"""Every Prometheus metric, declared and explained.

`streamproc_worker_*` and `process_*` describe one process: add them up over workers. The others
are read from Redis, so every worker reports the same values: take their `max`.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import accumulate

from prometheus_client import Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily as Histogram
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from streamproc.pipeline.worker.health import LATENCY_BUCKETS, Health
from streamproc.senses.summary import UNSURE
from streamproc.store.database import Database
from streamproc.store.monitoring.audits import read_watched
from streamproc.store.monitoring.overview import label_counts, named_counts, sense_names
from streamproc.store.monitoring.rises import rising_now
from streamproc.store.monitoring.status import read_status

_TOTALS = {
    "posts": "Posts read by all workers. A replayed post is not counted again.",
    "unmatched": "Posts that held no tracked term.",
    "deletions": "Deletions read.",
    "dead_letters": "Messages that were not posts.",
}


def worker_metrics(health: Health) -> Iterator[Metric]:
    yield Counter("streamproc_worker_posts", "Posts that this worker has committed.", health.posts)
    yield Histogram(
        "streamproc_worker_batch_seconds",
        "Time from having a batch to committing its labels.",
        list(zip(map(floatToGoString, LATENCY_BUCKETS), accumulate(health.batches), strict=True)),
        health.batch_seconds,
    )
    yield Gauge(
        "streamproc_worker_lag_messages",
        "Messages waiting in this worker's partitions. Absent where the input cannot tell.",
        health.lag,
    )
    yield Gauge(
        "streamproc_worker_ready",
        "0 while the worker starts, waits for Kafka or Redis, or is stuck; otherwise 1.",
        health.is_ready(),
    )
    yield Gauge(
        "streamproc_worker_stuck",
        "1 if the worker has got nowhere for a minute.",
        health.is_stuck(),
    )


def shared_metrics(database: Database) -> list[Metric]:
    """Blocks on Redis."""
    status = read_status(database)
    counts = label_counts(database, [each.term for each in status.terms])
    labels = Counter(
        "streamproc_labels",
        "Labels published. `sense` is the sense's id, and is empty where `status` is unsure.",
        labels=["term", "status", "sense"],
    )
    age = Gauge(
        "streamproc_model_age_seconds",
        "Time since the term's model was fitted. Absent until it has one.",
        labels=["term"],
    )
    waiting = Gauge(
        "streamproc_learner_waiting_posts",
        "Posts that have come since the learner last looked at the term.",
        labels=["term"],
    )
    for each in status.terms:
        for sense, count in ({UNSURE: 0} | counts[each.term]).items():
            outcome = (UNSURE, "") if sense == UNSURE else ("labelled", sense)
            labels.add_metric([each.term, *outcome], count)
        if each.model_age is not None:
            age.add_metric([each.term], each.model_age)
        waiting.add_metric([each.term], each.waiting)
    return [
        *(
            Counter(f"streamproc_{name}", says, status.totals[name])
            for name, says in _TOTALS.items()
        ),
        labels,
        *_by_name(database, counts),
        *_watched(database, list(counts)),
        age,
        waiting,
        Counter("streamproc_learner_fits", "Models fitted by all learners.", status.fits),
        Counter("streamproc_learner_seconds", "CPU time spent fitting.", status.learning_seconds),
        Gauge("streamproc_workers", "Workers heard from in 30 seconds.", len(status.workers)),
    ]


def _by_name(database: Database, counts: dict[str, dict[str, int]]) -> list[Metric]:
    """Names change, so they stay off the counter, whose series would otherwise start again."""
    info = Gauge(
        "streamproc_sense_info",
        "Always 1. `name` is today's name of the sense that the id counts towards.",
        labels=["term", "sense", "name"],
    )
    named = Gauge(
        "streamproc_labels_by_name",
        "Labels published, summed under today's names and merges.",
        labels=["term", "name"],
    )
    rising = Gauge(
        "streamproc_sense_rising",
        "1 for 15 minutes after a sense's sudden rise, and otherwise absent.",
        labels=["term", "sense", "name"],
    )
    risen = rising_now(database)
    for term, names in sense_names(database, list(counts)).items():
        for sense in counts[term]:
            name = names.get(sense, sense)
            info.add_metric([term, sense, name], 1)
            if sense in risen:
                rising.add_metric([term, sense, name], 1)
    for term, sums in named_counts(database, list(counts)).items():
        for name, count in sums.items():
            named.add_metric([term, name], count)
    return [info, named, rising]


def _watched(database: Database, terms: list[str]) -> list[Metric]:
    keys = ["term", "sense", "name"]
    figures = {
        figure: Gauge(
            f"streamproc_feed_{figure}",
            f"The feed's recent {figure}, as the teacher judges it. `bound` is value, or the low "
            "or high end of the 95% interval.",
            labels=[*keys, "bound"],
        )
        for figure in ("precision", "recall", "share")
    }
    judged = Gauge("streamproc_feed_judged_posts", "Answers behind those figures.", labels=keys)
    worse = Gauge("streamproc_feed_worse", "1 if the feed has clearly got worse.", labels=keys)
    for term, feeds in read_watched(database, terms, time.time()).items():
        for feed in feeds:
            own = [term, feed.sense, feed.name]
            judged.add_metric(own, feed.judged)
            worse.add_metric(own, feed.worse)
            for figure, gauge in figures.items():
                if estimate := getattr(feed, figure):
                    for bound in ("value", "low", "high"):
                        gauge.add_metric([*own, bound], getattr(estimate, bound))
    return [*figures.values(), judged, worse]


def exposition(health: Health | None, shared: list[Metric] | None) -> bytes:
    """`health` is None where no worker runs, and `shared` where Redis did not answer."""

    class Scrape(Collector):
        def collect(self) -> Iterable[Metric]:
            yield from ProcessCollector(registry=None).collect()
            yield from worker_metrics(health) if health else ()
            yield Gauge("streamproc_redis_up", "1 if Redis answered this scrape.", bool(shared))
            yield from shared or ()

    return generate_latest(Scrape())
