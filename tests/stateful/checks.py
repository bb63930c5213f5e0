"""What must hold once a running system has caught up with a step."""

import csv
import io
import json
from collections import Counter
from operator import itemgetter

from prometheus_client.parser import text_string_to_metric_families

from tests.running import records
from tests.stateful.expected import heirs_of, kept_by_a_subscriber, lost_ids
from tests.stateful.session import TERM


class ModelView:
    """One reading of the model: its senses, and the labels that it gives the live posts."""

    def __init__(self, session):
        self.session, self.summary = session, session.summary()
        self.ids = {sense["id"] for sense in self.summary["senses"]}
        labels = session.system.today(list(session.posts.values()))
        self.today = {label["id"]: label for label in labels}


class Views(ModelView):
    """One reading of everything that a user or a subscriber can see."""

    def __init__(self, session):
        super().__init__(session)
        self.log, self.events = session.system.labels(), session.system.events()
        self.heir, self.sent = heirs_of(self.events), kept_by_a_subscriber(self.log)
        self.archived = {
            (label["id"], term): label
            for term in session.terms
            for label in records(self.export(term, "jsonl"))
        }

    def export(self, term, kind):
        reply = self.session.system.api.send(f"api/export?term={term}&format={kind}")
        assert reply.status == 200, reply.text
        return reply.text

    def counter(self, key):
        system = self.session.system
        found = system.redis.hgetall(f"{system.prefix}:{key}")
        return Counter({field: int(count) for field, count in found.items()})

    def senses(self, labels, term=TERM):
        return {post: label["sense"] for (post, own), label in labels.items() if own == term}


def all_input_is_counted(views):
    totals, sent = views.counter("totals"), views.session.messages
    assert (totals["posts"], totals["deletions"]) == (sent["posts"], sent["deletions"])


def corrections_hold(views):
    session, said = views.session, views.session.said
    holding = {post["id"] for post in session.posts.values() if TERM in session.terms_in(post)}
    assert views.today.keys() == holding
    for post in holding:
        said.check(session.posts[post], views.today[post], views.ids)
    senses = views.summary["senses"]
    assert {each["id"]: each["name"] for each in senses if each["named"]} == said.names
    # A pin or an exclusion outranks a move, and takes the topic that is made of its posts.
    phrases = {*said.pins, *(phrase for phrase, _ in said.excluded)}
    for sense in senses:
        for topic in sense["topics"]:
            if topic["id"] in said.topics and phrases.isdisjoint(topic["keywords"][:1]):
                assert sense["id"] in said.senses_for(topic["id"])


def large_senses_keep_their_ids(views):
    session = views.session
    if "any" not in session.addressed:
        now = {post: label["sense"] for post, label in views.today.items()}
        # When what was taught is taken away, posts go back to the id that they had without it.
        former = session.ever_seen - set(session.last_senses.values())
        # Random corrections contradict each other, and any refit may let another of them win.
        said, senses = session.said, views.summary["senses"]
        taught = {sense for _, sense in [*said.answers.values(), *said.taught.values()]}
        taught |= {*said.pins.values(), *(each["id"] for each in senses if each["description"])}
        assert not lost_ids(session.last_senses, now, session.addressed | former | taught)


def subscribers_hold_each_live_post(views):
    session = views.session
    assert views.sent.keys() == session.published
    assert all(
        label["text"] == session.posts[post]["text"] for (post, _), label in views.sent.items()
    )
    assert {each.get("sense") for each in views.log} <= {None, *(e["sense"] for e in views.events)}
    if session.is_relabelled:
        assert views.senses(views.sent) == views.senses(views.archived)


def routes_hold_only_their_sense(views):
    for sense, to in views.session.said.routes.items():
        if to:
            routed = kept_by_a_subscriber(views.session.system.route(to))
            assert all(views.sent.get(key) == label for key, label in routed.items())
            if views.session.is_relabelled:
                assert routed == {key: x for key, x in views.sent.items() if x["sense"] == sense}


def the_archive_is_the_present(views):
    session, said = views.session, views.session.said
    holding = {
        key for key in session.published if key[1] in session.terms_in(session.posts[key[0]])
    }
    assert holding <= views.archived.keys() <= session.published
    for (post, term), label in views.archived.items():
        assert label["text"] == session.posts[post]["text"]
        if term == TERM and (post, term) in holding:
            said.check(session.posts[post], label, views.ids)
            assert label["name"] == said.names.get(label["sense"], label["name"])
            assert label["sense"] == views.heir(label["sense"])
            if label["model"] == views.summary["model"]:
                assert label["sense"] == views.today[post]["sense"]
            assert (label["model"] or 0) >= session.corrected_in


def every_count_on_the_page_is_the_archives(views):
    api = views.session.system.api
    overview = {each["term"]: each for each in api.get("overview", span="all")["terms"]}
    for term in views.session.terms:
        senses = views.senses(views.archived, term)
        current = {None, *(each["id"] for each in overview[term]["senses"])}
        expected = Counter((x or "unsure") if x in current else "retired" for x in senses.values())
        for call in (overview[term], api.get("term", term=term), api.get("counts", term=term)):
            assert Counter(call["labels"]) == expected
            assert call["posts"] == len(senses)
        rows = api.get("counts", term=term, by="day")["counts"]
        assert (
            sum(row["posts"] for row in rows)
            == api.get("search", term=term)["total"]
            == len(senses)
        )
        table = csv.DictReader(io.StringIO(views.export(term, "csv").lstrip("\ufeff")))
        assert {row["id"]: row["sense"] or None for row in table} == senses


def the_page_knows_what_subscribers_lack(views):
    sent, archived = views.senses(views.sent), views.senses(views.archived)
    differing = sum(archived.get(post, "gone") != sense for post, sense in sent.items())
    assert views.summary["archive"]
    assert views.summary["archive"]["waiting"] == 0
    assert views.summary["archive"]["differing"] == differing


def counters_and_metrics_are_the_log(views):
    session, text = views.session, views.session.system.worker_api.send("metrics").text
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    for term in session.terms:
        by_id = views.counter(f"senses:{term}")
        assert by_id.total() == views.counter("posts")[term] == session.counted[term]
        log = Counter(each["sense"] or "unsure" for each in views.log if each.get("term") == term)
        assert by_id <= log if session.has_relabelled else by_id == log
        assert views.counter(f"timeline:{term}").total() == by_id.total()
        assert by_id == Counter({
            each.labels["sense"] or "unsure": each.value
            for each in samples
            if each.name == "streamproc_labels_total" and each.labels["term"] == term
        })  # fmt: skip
    by_id, by_name = views.counter(f"senses:{TERM}"), views.counter(f"named:{TERM}")
    assert by_name.total() == by_id.total()
    # A sense that is gone keeps its last name, which another may have taken since.
    last = {each["sense"]: each["name"] for each in sorted(views.events, key=itemgetter("model"))}
    names = {sense: name for sense, name in last.items() if sense not in views.ids}
    names |= session.said.names
    for name in session.said.names.values():
        expected = sum(n for each, n in by_id.items() if names.get(views.heir(each)) == name)
        assert by_name[name] == expected


def deleted_text_is_gone(views):
    session, api = views.session, views.session.system.api
    shown = [views.summary, *(api.get(call, term=TERM) for call in ("history", "answers", "posts"))]
    sample = session.system.redis.hvals(f"{session.system.prefix}:sample:{TERM}")
    text = json.dumps([shown, sample])
    assert [post["id"] for post in session.deleted.values() if post["text"] in text] == []


MODEL_CHECKS = [corrections_hold, large_senses_keep_their_ids]
CHECKS = [
    all_input_is_counted,
    *MODEL_CHECKS,
    subscribers_hold_each_live_post,
    routes_hold_only_their_sense,
    the_archive_is_the_present,
    every_count_on_the_page_is_the_archives,
    the_page_knows_what_subscribers_lack,
    counters_and_metrics_are_the_log,
    deleted_text_is_gone,
]
