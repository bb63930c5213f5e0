"""The stream's keyword, pair and phrase counts: reading them, and keeping them few and recent."""

from collections.abc import Collection, Mapping

from streamproc.senses.counts.stream import KeywordCounts
from streamproc.store.database import Database, as_numbers
from streamproc.store.ledger.ledger import Increments, add_now
from streamproc.text.keys import keys_of

MOST_PAIRS, MOST_PHRASES = 20_000, 2_000
# Counts are halved whenever they are out of this many posts.
FADE_AFTER = 50_000

Counts = dict[str, int]


def read_keyword_counts(database: Database, term: str) -> KeywordCounts:
    """Counts that were estimated from a draw are scaled down to the posts that they are worth."""
    posts, words, pairs, phrases, since = _read(database, term)
    reads = database.redis.pipeline().hget(database.key("sampling"), term)
    sampling, weights = reads.hgetall(database.key_of("weights", term)).execute()
    watched = max(posts - min(since.values(), default=0), 1)
    worth = watched / (watched + int(sampling or 0))
    pairs_of_words = ((pair.partition(" ")[::2], count) for pair, count in pairs.items())
    return KeywordCounts(
        {word: round(count * worth) for word, count in words.items() if word in since},
        {(a, b): round(n * worth) for (a, b), n in pairs_of_words if a in since and b in since},
        {word: round((posts - start) * worth) for word, start in since.items()},
        {phrase: round(count * worth) for phrase, count in phrases.items() if phrase.isdigit()},
        as_weights(weights),
    )


def as_weights(fields: Mapping[bytes, bytes]) -> dict[str, float]:
    return {post.decode(): float(weight) for post, weight in fields.items()}


def tidy_keyword_counts(database: Database, term: str, keywords: Collection[str]) -> None:
    """Follows a new set of keywords, fades old counts, and keeps the commonest pairs and phrases.

    It writes differences, so that what workers add in the meantime is kept.
    """
    posts, words, pairs, phrases, since = _read(database, term)
    staying = since.keys() & keywords
    oldest = posts - min((since[word] for word in staying), default=posts)
    halvings = (oldest // FADE_AFTER).bit_length()

    commonest = sorted(pairs, key=pairs.__getitem__, reverse=True)
    kept_pairs = [pair for pair in commonest if staying.issuperset(pair.split(" "))][:MOST_PAIRS]
    ranked = sorted(filter(str.isdigit, phrases), key=phrases.__getitem__, reverse=True)
    differences: Increments = []
    for key, counts, kept in (
        (database.key_of("words", term), words, staying),
        (database.key_of("pairs", term), pairs, set(kept_pairs)),
        (database.key_of("phrases", term), phrases, set(ranked[:MOST_PHRASES])),
    ):
        wanted = {
            field: count >> halvings if field in kept else 0 for field, count in counts.items()
        }
        changed = [field for field, count in counts.items() if wanted[field] != count]
        differences.append((key, changed, [wanted[field] - counts[field] for field in changed]))

    if halvings:
        sampling = int(database.redis.hget(database.key("sampling"), term) or 0)
        differences.append((database.key("sampling"), [term], [(sampling >> halvings) - sampling]))

    starts = {word: posts - ((posts - since.get(word, posts)) >> halvings) for word in keywords}
    writes = database.redis.pipeline().delete(database.key_of("since", term))
    if starts:
        writes.hset(database.key_of("since", term), mapping=starts)
    add_now(writes, differences)
    writes.execute()


def migrate_from_2(database: Database) -> None:
    """Format 2 named each phrase by its side and word, as in `left:megan`.

    A batch that was staged then may add such names later. They are ignored, and tidied away.
    """
    for term in database.members(database.key("terms")):
        counts = database.numbers(key := database.key_of("phrases", term))
        names = [name for name in counts if not name.isdigit()]
        keys, amounts = map(str, keys_of(names).tolist()), [counts[name] for name in names]
        writes = database.redis.pipeline()
        add_now(writes, [(key, [*keys], amounts), (key, names, [-each for each in amounts])])
        writes.execute()


def _read(database: Database, term: str) -> tuple[int, Counts, Counts, Counts, Counts]:
    reads = database.redis.pipeline().hget(database.key("posts"), term)
    for family in ("words", "pairs", "phrases", "since"):
        reads.hgetall(database.key_of(family, term))
    posts, *hashes = reads.execute()
    words, pairs, phrases, since = map(as_numbers, hashes)
    return int(posts or 0), words, pairs, phrases, since
