"""Puts every feed of a report into the same steps of time, for the page to choose from."""

from collections import defaultdict
from collections.abc import Mapping

from streamproc.api import Senses
from streamproc.audit.stored import true_posts
from streamproc.senses.counts.periods import Moments, in_steps, iso_time
from streamproc.web.views import View


def comparison(senses: Senses, moments: Mapping[str, Moments], terms: list[View]) -> View:
    """`terms` are those of the feeds view. A feed is a whole term, or one of its senses."""
    together: Moments = defaultdict(dict)
    for at, term in enumerate(terms):
        for moment, counts in moments[term["term"]].items():
            together[moment] |= {f"{at} {sense}": count for sense, count in counts.items()}
            together[moment][str(at)] = sum(counts.values())
    timeline, totals = in_steps(together, str), defaultdict[str, int](int)
    for counts in together.values():
        for key, count in counts.items():
            totals[key] += count

    def feed(key: str, term: str, sense: str | None, name: str | None) -> View:
        counts = timeline.labels.get(key, [0] * len(timeline.starts))
        return {"term": term, "sense": sense, "name": name, "posts": totals[key], "counts": counts}

    def audited(term: str, sense: str, posts: int) -> object:
        """A saved model may bring the audit of another file, which says nothing of this one."""
        audit, times = senses.quality(term, sense), [*timeline.starts[:1], *timeline.ends[-1:]]
        if not audit or audit.posts + audit.left_out != posts:
            return None
        since, until = map(iso_time, times) if times else (None, None)
        return true_posts(audit, since, until, posts)

    feeds = []
    for at, each in enumerate(terms):
        term = each["term"]
        feeds.append(feed(str(at), term, None, None))
        for sense in each["senses"]:
            true = audited(term, sense.id, totals[str(at)])
            feeds.append(
                feed(f"{at} {sense.id}", term, sense.id, sense.name) | {"true_posts": true}
            )
    return {"step": timeline.step, "starts": timeline.starts, "ends": timeline.ends, "feeds": feeds}
