"""The stream's keyword and pair counts: reading them, and keeping them few and recent."""

from collections.abc import Collection

from streamproc.senses.learning.counts import KeywordCounts
from streamproc.store.database import Database, as_numbers
from streamproc.store.ledger import Increments, add_now

MOST_PAIRS = 20_000
# Counts are halved whenever they are out of this many posts.
FADE_AFTER = 50_000


def read_keyword_counts(database: Database, term: str) -> KeywordCounts:
    posts, words, pairs, since = _read(database, term)
    pairs_of_words = ((pair.partition(" ")[::2], count) for pair, count in pairs.items())
    return KeywordCounts(
        {word: count for word, count in words.items() if word in since},
        {(a, b): count for (a, b), count in pairs_of_words if a in since and b in since},
        {word: posts - start for word, start in since.items()},
    )


def tidy_keyword_counts(database: Database, term: str, keywords: Collection[str]) -> None:
    """Follows a new set of keywords, fades old counts, and drops all but the commonest pairs.

    It writes differences, so that what workers add in the meantime is kept.
    """
    posts, words, pairs, since = _read(database, term)
    staying = since.keys() & keywords
    oldest = posts - min((since[word] for word in staying), default=posts)
    halvings = (oldest // FADE_AFTER).bit_length()

    commonest = sorted(pairs, key=pairs.__getitem__, reverse=True)
    kept_pairs = [pair for pair in commonest if staying.issuperset(pair.split(" "))][:MOST_PAIRS]
    differences: Increments = []
    for key, counts, kept in (
        (database.key_of("words", term), words, staying),
        (database.key_of("pairs", term), pairs, set(kept_pairs)),
    ):
        wanted = {
            field: count >> halvings if field in kept else 0 for field, count in counts.items()
        }
        changed = [field for field, count in counts.items() if wanted[field] != count]
        differences.append((key, changed, [wanted[field] - counts[field] for field in changed]))

    starts = {word: posts - ((posts - since.get(word, posts)) >> halvings) for word in keywords}
    writes = database.redis.pipeline().delete(database.key_of("since", term))
    if starts:
        writes.hset(database.key_of("since", term), mapping=starts)
    add_now(writes, differences)
    writes.execute()


def _read(
    database: Database, term: str
) -> tuple[int, dict[str, int], dict[str, int], dict[str, int]]:
    reads = database.redis.pipeline().hget(database.key("posts"), term)
    for family in ("words", "pairs", "since"):
        reads.hgetall(database.key_of(family, term))
    posts, words, pairs, since = reads.execute()
    return int(posts or 0), as_numbers(words), as_numbers(pairs), as_numbers(since)
