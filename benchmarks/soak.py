"""Memory over a long stream whose vocabulary never stops growing, and the error from pruning.

    python -m benchmarks.soak POSTS TERMS [--only memory pruning] [--size 5000000]

Kafka and Redis are started as for the tests. The terms must be single words.
"""

import random
import statistics
from collections import Counter
from itertools import cycle, islice

import psutil
from msgspec.structs import replace

from benchmarks.scale import command_line, hottest, megabytes, rig_for
from streamproc import Senses
from streamproc.posts.record import Deletion
from streamproc.senses.counts.periods import iso_time
from streamproc.senses.labelling.counts import BatchCounter
from streamproc.store.database import Database
from streamproc.store.ledger import keywords as stored_keywords
from streamproc.store.ledger.keywords import FADE_AFTER, MOST_PAIRS, tidy_keyword_counts
from streamproc.store.ledger.ledger import Entry, Ledger
from tests.servers.redis import redis_server

ROWS = 20
_TO_LETTERS = str.maketrans("0123456789", "bdegiklmor")
_TREND_POSTS, _FIRST_SECOND = 2_000, 1_600_000_000
_BETWEEN_PRUNINGS = 200  # the learner comes no more often than this


def ever_new(posts):
    """Each post has a new id and author, a word never seen before, and a word that is briefly
    common. Posts are two seconds apart, and one record in 25 is a deletion."""
    chance = random.Random(0)
    for at, post in enumerate(cycle(posts)):
        if at % 25 == 24:
            yield Deletion(str(10**18 + at - chance.randrange(1, 20_000)))
            continue
        words = f"zy{at} xa{at // _TREND_POSTS + chance.randrange(5)}".translate(_TO_LETTERS)
        moment = iso_time(_FIRST_SECOND + 2 * at)
        new = {"id": str(10**18 + at), "author": f"user{at}", "time": moment}
        yield replace(post, text=f"{post.text} {words}", **new)


def memory(posts, terms, size):
    with rig_for(terms) as rig:
        worker, records = rig.start(), ever_new(posts)
        print("  records  worker MB  learner MB  Redis MB   fits")
        for _ in range(ROWS):
            rig.send(islice(records, size // ROWS))
            rig.catch_up()
            (learner,) = psutil.Process(worker.pid).children()
            used = megabytes(worker.pid), megabytes(learner.pid), rig.redis_megabytes()
            print(f"{rig.sent:9,}", *(f"{each:10.0f}" for each in used), end=" ")
            print(f"{rig.counts('learning')['fits']:6,}", flush=True)

        families = Counter()
        for key in rig.redis.scan_iter():
            _, family, *term = key.split(":", 2)
            families[family, bool(term)] += rig.redis.memory_usage(key, samples=0) or 0
        for (family, of_term), used in families.most_common(8):
            share = (
                f"{used / len(terms) / 1e6:.2f} MB a term" if of_term else f"{used / 1e6:.1f} MB"
            )
            print(f"{family}: {share}")


def pruning(posts, terms, _):
    """Also with a quarter of the room, which shows the error where the limit is well passed."""
    term, own = hottest(posts, terms)
    senses = Senses.learn(own, [term])
    for room in (MOST_PAIRS, MOST_PAIRS // 4):
        stored_keywords.MOST_PAIRS = room
        pruning_error(senses, term, own[: FADE_AFTER - 1])


def pruning_error(senses, term, own):
    """With one model held still, compares Redis's pruned counts with sums that lose nothing."""
    labeller, keywords = senses.labeller(), senses.model(term).graph.keywords
    exact = {"words": Counter(), "pairs": Counter()}
    with redis_server() as server:
        database = Database(server.url)
        for start in range(0, len(own), _BETWEEN_PRUNINGS):
            tidy_keyword_counts(database, term, keywords)
            matches = labeller.matcher.match(own[start : start + _BETWEEN_PRUNINGS])
            counts = BatchCounter().tally(labeller.label_matches(matches), labeller.models, 0)
            Ledger(database).stage("batch", Entry({}, {}, [counts]))
            Ledger(database).apply("batch")
            for family, sums in exact.items():
                sums.update(dict(zip(*getattr(counts, family)[term], strict=True)))
        tidy_keyword_counts(database, term, keywords)
        stored = {family: database.numbers(database.key_of(family, term)) for family in exact}

    pairs = exact["pairs"]
    short = {pair: count - stored["pairs"].get(pair, 0) for pair, count in pairs.most_common()}
    top = [short[pair] / pairs[pair] for pair in islice(short, 1_000)]
    print(f"{term!r}: {len(own):,} posts, {len(keywords)} keywords, {len(pairs):,} pairs")
    print(f"  word counts exact: {stored['words'] == exact['words']}")
    print(f"  with room for {stored_keywords.MOST_PAIRS:,} pairs:", end=" ")
    print(f"{sum(short.values()) / pairs.total():.1%} of all pair counts is lost")
    print(f"  a pair is short by {min(short.values())} to {max(short.values())}")
    print(f"  the 1,000 commonest pairs are short by {statistics.mean(top):.1%} on average")


if __name__ == "__main__":
    command_line(__doc__, {"memory": memory, "pruning": pruning}, 5_000_000)
