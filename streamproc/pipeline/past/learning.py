"""Learns terms from their past posts, as `label` would from a file of them."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor

from streamproc.learning.refit import refit
from streamproc.learning.sampling.file_samples import FileSamples
from streamproc.pipeline.past.coverage import Coverage
from streamproc.pipeline.past.latest import LatestPosts, PastPost
from streamproc.posts.record import Batch, Deletion, Post
from streamproc.senses.events import next_version
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.repository import with_posts
from streamproc.store.models.repository import RedisRepository
from streamproc.store.past.work import note_learnt
from streamproc.store.samples.candidates import Candidates

_PAGE = 8_000


def learn_past(
    repository: RedisRepository,
    terms: Sequence[str],
    latest: LatestPosts,
    coverage: Coverage,
    catch_up: Callable[[], None],
) -> Generator[bool]:
    """Refits those of the terms that have missed any of these posts, on a sample of them all.

    Yields often: True after a piece of work, and False while it waits for a fit.
    """
    settings, models = repository.settings(), [repository.model(term) for term in terms]
    samples, missed = FileSamples(models, settings.sample_size, {}), Counter[str]()
    matcher = TermMatcher(models)
    for term in terms:
        samples.add(Batch(repository.sample(term)))
    for page in latest.pages(_PAGE):
        posts = [each.post for each in page]
        samples.add(Batch(posts))
        standings = coverage.of(posts, [each.place for each in page])
        for term, places in matcher.match(posts).by_term().items():
            missed[term] += sum(term not in standings[at].counted for at in places)
        yield True

    with ThreadPoolExecutor(1, "past") as thread:
        for term in +missed:
            drawn, counts = samples.of(term)
            past = latest.find([post.id for post in drawn])
            while True:
                model, sample = repository.model(term), with_posts(repository.answered(term), drawn)
                fit = thread.submit(refit, model, sample, settings, counts)
                while not fit.done():
                    yield False
                catch_up()
                new = _unsampled(repository, term, drawn, latest.standing(past))
                if repository.publish(*next_version(model, fit.result()), new):
                    break
            note_learnt(repository.database, term, missed[term])
            # A worker may have erased one of these just before it was stored.
            catch_up()
            gone = [Deletion(post.id) for post in latest.deleted(new)]
            Candidates(repository, settings.sample_size).erase(gone)


def _unsampled(
    repository: RedisRepository, term: str, drawn: Sequence[Post], standing: Sequence[PastPost]
) -> list[Post]:
    ids = {each.post.id for each in standing} - repository.deleted(drawn)
    ids -= repository.posts(term, ids).keys()
    return [post for post in drawn if post.id in ids]
