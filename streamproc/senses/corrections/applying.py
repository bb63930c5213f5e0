"""Makes a model's grouping of topics into senses obey its corrections."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec.structs import replace

from streamproc.senses.corrections.record import SenseCorrections, TopicClaim
from streamproc.senses.model import MAX_TOPICS, Model, Sense, Topic, sense_id
from streamproc.text.folding import fold

_CLAIM_KEYWORDS = 10
_SHARED_KEYWORDS = 3
_SAME_SENSE_FROM = 0.3


def correct(model: Model) -> Model:
    """Gives each corrected sense an id, its name and its topics. Doing it twice changes nothing."""
    topics = {topic.id: topic for topic in model.topics}
    owners = _owners(model)
    taken = {corrected.id for corrected in model.corrections.senses}
    senses = {sense.id: sense for sense in model.senses}
    made, updated = model.senses_made, []
    for place, corrected in enumerate(model.corrections.senses):
        own = [topic for topic in model.topics if owners.get(topic.id) == place]
        its_id = corrected.id or _inherited_id(own, model.topics, taken)
        if its_id is None:
            made += 1
            its_id = sense_id(model.term, made)
        taken.add(its_id)
        topics |= {topic.id: replace(topic, sense=its_id) for topic in own}
        senses.setdefault(its_id, Sense(its_id, its_id))
        # A claim on a topic that has faded away waits for the next topic like it.
        waiting = [
            replace(claim, id=None)
            for claim in corrected.topics
            if claim.id not in topics and not any(resembles(claim, topic) for topic in own)
        ]
        claims = [*map(claim_on, own), *waiting][:MAX_TOPICS]
        updated.append(replace(corrected, id=its_id, topics=claims))

    names = {corrected.id: corrected.name for corrected in updated}
    kept = []
    for sense in senses.values():
        own = [topic for topic in topics.values() if topic.sense == sense.id]
        if name := names.get(sense.id):
            kept.append(replace(sense, name=name, named=True))
        elif (own or sense.id in names) and (sense.named or sense.name == sense.id):
            kept.append(Sense(sense.id, ", ".join(keywords_of(own)[:2]) or sense.id))
        elif own or sense.id in names:
            kept.append(sense)
    return replace(
        model,
        senses=kept,
        topics=list(topics.values()),
        senses_made=made,
        corrections=replace(model.corrections, senses=updated),
    ).with_merged()


def on_fit(fit: Model, model: Model) -> Model:
    """An earlier fit that obeys the model's corrections, and gives out none of its ids again."""
    counters = {"senses_made": model.senses_made, "topics_made": model.topics_made}
    return correct(replace(fit, corrections=model.corrections, **counters))


def claim_on(topic: Topic) -> TopicClaim:
    return TopicClaim(topic.keywords[:_CLAIM_KEYWORDS], topic.id, topic.phrases)


def resembles(claim: TopicClaim, topic: Topic) -> bool:
    return _overlap(claim, topic) >= min(_SHARED_KEYWORDS, max(len(claim.keywords), 1))


def keywords_of(topics: Iterable[Topic]) -> list[str]:
    """The topics' keywords in one list, those of the larger topics coming sooner."""
    ranked = sorted(
        (-topic.share / (rank + 1), rank, keyword)
        for topic in topics
        for rank, keyword in enumerate(topic.keywords)
    )
    return list(dict.fromkeys(keyword for _, _, keyword in ranked))


def _owners(model: Model) -> dict[str, int]:
    """For each claimed topic, the place of the corrected sense that has it."""
    senses: Sequence[SenseCorrections] = model.corrections.senses
    claims = [(place, claim) for place, sense in enumerate(senses) for claim in sense.topics]
    ids = {topic.id for topic in model.topics}
    owners = {claim.id: place for place, claim in claims if claim.id and claim.id in ids}
    waiting = [(place, claim) for place, claim in claims if claim.id not in ids]
    for topic in model.topics if waiting else ():
        fits = [(_overlap(each, topic), at) for at, each in waiting if resembles(each, topic)]
        if fits and topic.id not in owners:
            owners[topic.id] = max(fits)[1]
    return _by_shared_keywords(model, ids) | owners


def _by_shared_keywords(model: Model, ids: set[str]) -> dict[str, int]:
    """Another sample has other topics. So a corrected sense that has none of these yet takes each
    found sense that shares enough of its keywords, with the topics that are new to it."""
    corrected, found = model.corrections.senses, {topic.sense for topic in model.topics}
    wanted = {
        place: {fold(keyword) for claim in sense.topics for keyword in claim.keywords}
        for place, sense in enumerate(corrected)
        if sense.id not in found and not any(claim.id in ids for claim in sense.topics)
    }
    owners: dict[str, int] = {}
    for sense in found - {each.id for each in corrected}:
        own = [topic for topic in model.topics if topic.sense == sense]
        fits = [(_share_of_keywords(own, keywords), place) for place, keywords in wanted.items()]
        fit, place = max(fits, default=(0, 0))
        if fit > _SAME_SENSE_FROM:
            owners |= {topic.id: place for topic in own}
    return owners


def _share_of_keywords(topics: Sequence[Topic], known: set[str]) -> float:
    """The larger topics count for more."""
    each = [fmean([fold(word) in known for word in topic.keywords] or [0]) for topic in topics]
    return fmean(each, [topic.share + 1e-9 for topic in topics])


def _inherited_id(own: list[Topic], topics: list[Topic], taken: set[str | None]) -> str | None:
    """The id of a sense that these topics swallow whole, so that its subscribers keep it."""
    spared = {topic.sense for topic in topics if topic not in own}
    heirs = [topic for topic in own if topic.sense not in spared | taken]
    return max(heirs, key=lambda topic: topic.share).sense if heirs else None


def _overlap(claim: TopicClaim, topic: Topic) -> int:
    """A topic's main phrase says more of it than any keywords."""
    if topic.phrases and topic.phrases[0] in claim.phrases:
        return _CLAIM_KEYWORDS
    return len({*map(fold, claim.keywords)} & {*map(fold, topic.keywords[:_CLAIM_KEYWORDS])})
