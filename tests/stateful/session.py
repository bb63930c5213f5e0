"""Everything that can happen to a running system, each with a note of what must follow from it."""

import itertools
from collections import Counter
from datetime import UTC, datetime, timedelta

from tests.learning.made_up import FILLER, WORDS
from tests.stateful.expected import Said, words_of

TERM, LATER_TERM, ALIAS = "jaguar", "puma", "jag"
DESCRIPTIONS = {"car": "the maker of luxury cars", "cat": "the wild animal of the jungle"}
MEANINGS = ("car", "cat", "team")
PHRASES = ("diesel", "zoo", "quarterback", "forest", "coach")
AUTHORS = [f"user{at}" for at in range(40)]
START = datetime(2026, 5, 1, tzinfo=UTC)


class Session:
    """Each step takes a seeded `random.Random`.

    `published` has the post ids and terms that subscribers must hold, and `counted` how many
    labels each term's counters must have had. `standing` has the edits of each correction.
    """

    def __init__(self, system):
        self.system, self.terms, self.messages = system, [TERM], Counter()
        self.posts, self.deleted, self.published, self.counted = {}, {}, set(), Counter()
        self.standing, self.addressed, self.is_relabelled = {}, set(), False
        self._counted_for, self.ever_seen = {}, set()
        self._clock, self._routes = itertools.count(1), itertools.count(1)
        self.has_relabelled, self.corrected_in, self.last_senses = False, 0, {}

    def checked(self, senses):
        """Forgets what was true only of the last step."""
        self.last_senses, self.addressed, self.is_relabelled = senses, set(), False
        self.ever_seen.update(senses.values())

    @property
    def said(self):
        return Said.of(edit for edits in self.standing.values() for edit in edits)

    def terms_in(self, post):
        words = {TERM if word in self.said.aliases else word for word in words_of(post)}
        return [term for term in self.terms if term in words]

    def summary(self):
        return self.system.summary()

    def post(self, chance, count=None):
        posts = [self._written(chance) for _ in range(count or chance.choice([1, 10, 40]))]
        self._send(posts)

    def refit(self, chance):
        """The sample grows by enough that the learner refits it."""
        self.post(chance, max(40, len(self.posts) // 3))

    def edit(self, chance):
        old = self._some_post(chance)
        new = self._written(chance)["text"]
        text = chance.choice([new, new, old["text"], "no longer about anything"])
        self._send([old | {"text": text}])

    def delete(self, chance):
        post = self._some_post(chance)
        self._forget([post])
        self._send_deletion({"id": post["id"], "status": "deleted"})
        if chance.random() < 0.5:
            self.system.send([post])
            self.messages["posts"] += 1

    def delete_account(self, chance):
        account = self._some_post(chance)["author"]
        self._forget([post for post in self.posts.values() if post["author"] == account])
        deletion = {"status": "deleted", "account": account, "time": self._now()[1]}
        self._send_deletion(deletion | {"id": f"account:{account}"})

    def name(self, chance):
        self._correct(action="name", sense=self._sense(chance), name=f"name {next(self._clock)}")

    def unname(self, chance):
        self._correct(action="name", sense=self._sense(chance), name=None)

    def delete_sense(self, chance):
        empty = [sense["id"] for sense in self.summary()["senses"] if not sense["topics"]]
        self._correct(action="delete", sense=chance.choice(empty or [self._sense(chance)]))

    def teach(self, chance):
        unanswered = [post for post in self._holding() if post["id"] not in self.said.answers]
        post, sense = chance.choice(unanswered), self._sense(chance)
        self._correct(action="answer", post=post, sense=sense, by="teacher")

    def drop_teacher(self, chance):
        self._correct(action="drop_teacher")
        self.addressed = {"any"}

    def roll_back(self, chance):
        if effect := self._call(rollback=True):
            self.standing[effect["number"]], self.addressed = [], {"any"}

    def describe(self, chance):
        name = chance.choice(list(DESCRIPTIONS))
        description = chance.choice([DESCRIPTIONS[name]] * 3 + [None])
        self._correct(action="describe", sense=name, description=description)

    def merge(self, chance):
        self._correct(action="merge", senses=[self._sense(chance)], into=self._sense(chance))

    def move(self, chance):
        topics = [topic["id"] for sense in self.summary()["senses"] for topic in sense["topics"]]
        self._correct(action="move", topic=chance.choice(topics), sense=self._sense(chance, "new"))

    def pin(self, chance):
        phrase, pins = chance.choice(PHRASES), self.said.pins
        remove = phrase in pins and chance.random() < 0.5
        sense = pins[phrase] if remove else self._sense(chance, "new")
        self._correct(action="pin", sense=sense, phrase=phrase, remove=remove)

    def exclude(self, chance):
        phrase, sense = chance.choice(PHRASES), self._sense(chance)
        remove = (phrase, sense) in self.said.excluded
        self._correct(action="exclude", sense=sense, phrase=phrase, remove=remove)

    def answer(self, chance):
        post = chance.choice(self._holding())
        is_described = any(sense["description"] for sense in self.summary()["senses"])
        others = ["other"] * is_described + [None] * (post["id"] in self.said.answers)
        self._correct(action="answer", post=post, sense=self._sense(chance, *others))

    def mute(self, chance):
        author = chance.choice([self._some_post(chance)["author"], *sorted(self.said.muted)])
        self._correct(action="mute", author=author, remove=author in self.said.muted)

    def alias(self, chance):
        self._correct(action="alias", alias=ALIAS, remove=ALIAS in self.said.aliases)

    def route(self, chance):
        if not self.said.names:
            return self.name(chance)
        sense, to = (
            chance.choice(sorted(self.said.names)),
            f"{self.system.prefix}-{next(self._routes)}",
        )
        return self._correct(
            action="send", sense=sense, to=None if self.said.routes.get(sense) else to
        )

    def freeze(self, chance):
        is_frozen = bool(self.summary()["corrections"].get("frozen"))
        self._correct(action="freeze", frozen=not is_frozen)
        if is_frozen:  # all that was said meanwhile takes effect now
            self.addressed = {"any"}

    def undo(self, chance):
        if self.standing:
            number = chance.choice([max(self.standing), *self.standing])
            if self._call(number=number):
                self.addressed = {"any"}
                del self.standing[number]

    def relabel(self, chance):
        if chance.random() < 0.5:
            self.system.api.post("relabel", term=TERM)
        else:
            self.system.streamproc("relabel", TERM, *self.system.flags)
        self._take_in_past(TERM)
        self.is_relabelled = self.has_relabelled = True

    def add_term(self, chance):
        if LATER_TERM not in self.terms:
            since = ("--since", START.date())
            self.system.streamproc("terms", "--add", LATER_TERM, *since, *self.system.flags)
            self.terms.append(LATER_TERM)
            self._take_in_past(LATER_TERM)

    def _take_in_past(self, term):
        """Each live post that holds the term is published, and counted if it never was."""
        holding = [post for post in self.posts.values() if term in self.terms_in(post)]
        self.published = {key for key in self.published if key[1] != term}
        self.published |= {(post["id"], term) for post in holding}
        for post in holding:
            if term not in self._counted_for[post["id"]]:
                self._counted_for[post["id"]].append(term)
                self.counted[term] += 1

    def restart(self, chance):
        self.post(chance)
        self.system.restart(kill=chance.random() < 0.7)

    def _now(self):
        tick = next(self._clock)
        return tick, (START + timedelta(minutes=20 * tick)).strftime("%Y-%m-%dT%H:%M:%SZ")

    def _written(self, chance):
        """Most posts hold the term, and some hold its other spelling or a term not yet tracked."""
        names = chance.choice([[TERM]] * 6 + [[ALIAS], [LATER_TERM], [TERM, LATER_TERM]])
        words = chance.sample(WORDS[chance.choice(MEANINGS)].split(), 5)
        words += [*names, *chance.sample(FILLER.split(), 3)]
        chance.shuffle(words)
        tick, time = self._now()
        text = f"{' '.join(words)} mark{tick}x"
        return {"id": f"p{tick}", "text": text, "author": chance.choice(AUTHORS), "time": time}

    def _send(self, posts):
        for post in posts:
            self.posts[post["id"]] = post
            self.published -= {(post["id"], term) for term in self.terms}
            self.published |= {(post["id"], term) for term in self.terms_in(post)}
            self._counted_for[post["id"]] = self.terms_in(post)
            self.counted.update(self.terms_in(post))
        self.messages["posts"] += len(posts)
        self.system.send(posts)

    def _send_deletion(self, deletion):
        self.messages["deletions"] += 1
        self.system.send([deletion])

    def _forget(self, posts):
        self.deleted |= {post["id"]: self.posts.pop(post["id"]) for post in posts}
        self.published = {key for key in self.published if key[0] in self.posts}

    def _holding(self):
        return [post for post in self.posts.values() if TERM in words_of(post)]

    def _some_post(self, chance):
        """Answered posts are few, and are where features meet, so they are picked more often."""
        answered = [post for post in self.said.answers if post in self.posts]
        return self.posts[
            chance.choice(answered if answered and chance.random() < 0.4 else list(self.posts))
        ]

    def _sense(self, chance, *others):
        return chance.choice([*(sense["id"] for sense in self.summary()["senses"]), *others])

    def _call(self, **fields):
        """None if it changed nothing or was refused, as a mistaken correction is."""
        version, reply = self.summary()["model"] or 0, self.system.correct(**fields)
        print("correct", fields, reply.get("error") or reply["number"])
        if not reply.get("number"):
            return None
        self.corrected_in = version + 1
        return reply

    def _correct(self, **edit):
        effect = self._call(edits=[edit])
        if not effect:
            return
        senses, edits = self.summary()["senses"], [edit]
        ids = {sense["name"]: sense["id"] for sense in senses if sense["named"]}
        if edit.get("sense") in ids:
            named = {"action": "name", "sense": ids[edit["sense"]], "name": edit["sense"]}
            is_new = named["sense"] not in self.said.names
            edits = [named] * is_new + [edit | {"sense": named["sense"]}]
        if edit["action"] == "merge":
            both = [*edit["senses"], edit["into"]]
            into = next((each for each in reversed(both) if each in self.said.names), edit["into"])
            edits = [edit | {"senses": [each for each in both if each != into], "into": into}]
        self.standing[effect["number"]] = edits
        self.addressed = {edits[-1].get("into"), edits[-1].get("sense")}
