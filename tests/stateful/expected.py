"""What the manual says must be true, worked out with no code of streamproc's."""

from collections import Counter
from dataclasses import dataclass, field


def words_of(post):
    return post["text"].lower().split()


@dataclass
class Said:
    """What a term's standing corrections come to. Senses are given by id.

    `answered_since` has, for each moved topic, the posts that were answered after its move.
    """

    names: dict = field(default_factory=dict)
    pins: dict = field(default_factory=dict)
    excluded: set = field(default_factory=set)
    answers: dict = field(default_factory=dict)
    taught: dict = field(default_factory=dict)
    topics: dict = field(default_factory=dict)
    answered_since: dict = field(default_factory=dict)
    routes: dict = field(default_factory=dict)
    muted: set = field(default_factory=set)
    aliases: set = field(default_factory=set)

    @classmethod
    def of(cls, edits):
        said = cls()
        for edit in edits:
            getattr(said, f"_{edit['action']}", lambda _: None)(edit)
        return said

    def _name(self, edit):
        self.names[edit["sense"]] = edit["name"]
        self.names = {sense: name for sense, name in self.names.items() if name}

    def _delete(self, edit):
        gone = edit["sense"]
        self.names.pop(gone, None)
        self.pins = {phrase: sense for phrase, sense in self.pins.items() if sense != gone}
        self.topics = {topic: sense for topic, sense in self.topics.items() if sense != gone}
        self.excluded = {each for each in self.excluded if each[1] != gone}
        for answers in (self.answers, self.taught):
            answers |= {post: (None, None) for post, each in answers.items() if each[1] == gone}

    def _drop_teacher(self, _):
        self.taught.clear()

    def _pin(self, edit):
        self.pins[edit["phrase"]] = edit["sense"]
        if edit.get("remove"):
            del self.pins[edit["phrase"]]

    def _exclude(self, edit):
        _toggle(self.excluded, (edit["phrase"], edit["sense"]), edit)

    def _answer(self, edit):
        self.taught.pop(edit["post"]["id"], None)
        answers = self.taught if edit.get("by") == "teacher" else self.answers
        answers[edit["post"]["id"]] = edit["post"]["text"], edit["sense"]
        for posts in self.answered_since.values():
            posts.add(edit["post"]["id"])

    def _move(self, edit):
        self.topics[edit["topic"]] = edit["sense"]
        self.answered_since[edit["topic"]] = set()

    def _send(self, edit):
        self.routes[edit["sense"]] = edit["to"]

    def _mute(self, edit):
        _toggle(self.muted, edit["author"], edit)

    def _alias(self, edit):
        _toggle(self.aliases, edit["alias"], edit)

    def _merge(self, edit):
        def heir(sense):
            return edit["into"] if sense in edit["senses"] else sense

        self.pins = {phrase: heir(sense) for phrase, sense in self.pins.items()}
        self.topics = {topic: heir(sense) for topic, sense in self.topics.items()}
        self.excluded = {(phrase, heir(sense)) for phrase, sense in self.excluded}
        self.answers = {post: (text, heir(sense)) for post, (text, sense) in self.answers.items()}
        self.taught = {post: (text, heir(sense)) for post, (text, sense) in self.taught.items()}
        self.routes = {heir(sense): to for sense, to in self.routes.items() if to}
        self.names = {sense: name for sense, name in self.names.items() if heir(sense) == sense}

    def senses_for(self, topic):
        """A moved topic stays where it was put, unless pins or later answers take it."""
        answers = self.answers | self.taught
        later = self.answered_since[topic] & answers.keys()
        return {self.topics[topic], *self.pins.values(), *(answers[post][1] for post in later)}

    def check(self, post, label, senses):
        """The manual's order: a muted author, an answer, a pin, the teacher, the exclusions."""
        text, answer = self.answers.get(post["id"], (None, None))
        taught_text, taught = self.taught.get(post["id"], (None, None))
        barred = {sense for phrase, sense in self.excluded if phrase in words_of(post)}
        pins = [each for each in self.pins if each in words_of(post)]
        pins = [each for each in pins if self.pins[each] not in barred]
        if post["author"] in self.muted:
            assert label["status"] == "unsure", ("a muted author's post has a sense", label)
        elif answer == "other" and text == post["text"]:
            assert not self.names.get(label["sense"]), ("an answer does not hold", label)
        elif answer and text == post["text"]:
            assert label["sense"] == answer, ("an answer does not hold", answer, label)
        elif pins:
            longest = {self.pins[each] for each in pins if len(each) == max(map(len, pins))}
            assert label["sense"] in longest, ("a pin does not hold", pins, label)
        elif taught_text == post["text"] and taught in senses - barred:
            assert label["sense"] == taught, ("the teacher's answer does not hold", label)
        else:
            assert label["sense"] not in barred, ("an exclusion does not hold", label)


def _toggle(items, item, edit):
    (items.discard if edit.get("remove") else items.add)(item)


def kept_by_a_subscriber(records):
    """The labels by post id and term, after upserts and deletions as the manual asks."""
    kept, accounts = {}, {}
    for record in records:
        if "account" in record:
            accounts[record["account"]] = max(record["time"], accounts.get(record["account"], ""))
        elif record["status"] == "deleted":
            kept = {key: label for key, label in kept.items() if key[0] != record["id"]}
        else:
            kept[record["id"], record["term"]] = record
    return {key: x for key, x in kept.items() if x["time"] > accounts.get(x["author"], "")}


def heirs_of(events):
    """A function from any sense id to today's, by the sense events alone."""
    merged = {}
    for event in sorted(events, key=lambda event: event["model"]):
        if event["event"] == "merge":
            merged[event["sense"]] = event["into"]
        elif event["event"] in ("birth", "split"):
            merged.pop(event["sense"], None)

    def heir(sense):
        return heir(merged[sense]) if sense in merged else sense

    return heir


def lost_ids(before, after, addressed):
    """The large senses whose posts have stayed together under an id that no one asked for.

    Both are senses by post id. A sense is large with a fifth of the posts.
    """
    both, lost = before.keys() & after.keys(), {}
    for sense, size in Counter(before[post] for post in both).items():
        went = Counter(after[post] for post in both if before[post] == sense)
        [(now, together)] = went.most_common(1)
        is_large = sense and size >= max(20, len(both) / 5)
        if is_large and together >= 0.8 * size and now not in (sense, None, *addressed):
            lost[sense] = now
    return lost
