"""When the learner attends to a term, and when a worker waits for that.

A term is refitted as it grows, until its sample is half full, and whenever time has passed.
Otherwise the learner only looks at the new posts, and refits if they hold something new.
"""

from streamproc.learning.sampling.drift import POSTS_LOOKED_AT
from streamproc.learning.sampling.sample import is_young
from streamproc.senses.settings import MIN_POSTS
from streamproc.store.samples.backlog import Backlog

_FEWEST_NEW = 10
_FEWEST_TO_WAIT_FOR = 100
_SMALLEST_BACKLOG = 1_000


def is_overdue(backlog: Backlog) -> bool:
    """Whether the term could have a first model, or its posts have doubled unseen."""
    waiting, reviewed, looked = backlog.waiting, backlog.reviewed, backlog.looked
    if reviewed < MIN_POSTS:  # a model from descriptions alone is no first model
        return waiting + reviewed >= MIN_POSTS
    if not backlog.has_model:  # its posts were too much alike
        return waiting >= reviewed / 4
    return waiting - looked >= max(_FEWEST_TO_WAIT_FOR, reviewed + looked)


def must_wait(backlog: Backlog, own_posts: int, all_posts: int) -> bool:
    """Whether a batch waits for the learner to attend to this term.

    A backlog does, or it would outrun the learner. A live stream waits only for first models.
    """
    is_backlog = own_posts >= _FEWEST_TO_WAIT_FOR or all_posts >= _SMALLEST_BACKLOG
    is_first = not backlog.has_model or backlog.reviewed < MIN_POSTS
    return is_overdue(backlog) and (is_backlog or is_first)


def has_been_served(then: Backlog, now: Backlog | None) -> bool:
    """Whether that wait is over. Other workers' later posts may have made it overdue again."""
    if now is None or not is_overdue(now):
        return True
    return now.reviewed + now.looked >= then.reviewed + then.waiting


def is_due(backlog: Backlog, sample_size: int, now: float, refit_every: float) -> bool:
    """Whether the term needs a round, whatever its new posts hold."""
    if not backlog.has_model or backlog.reviewed < MIN_POSTS:
        is_growing = is_overdue(backlog)
    else:
        grown = backlog.waiting >= max(_FEWEST_NEW, backlog.reviewed / 4)
        is_growing = grown and is_young(backlog.reviewed, sample_size)
    return is_growing or now - backlog.reviewed_at >= refit_every


def is_stale(backlog: Backlog, now: float, refit_every: float) -> bool:
    """Whether the term's model is due because time has passed. A drain waits for these."""
    return backlog.has_model and now - backlog.reviewed_at >= refit_every


def is_worth_a_look(backlog: Backlog) -> bool:
    """Whether the new posts have doubled since the last look."""
    return backlog.waiting - backlog.looked >= max(POSTS_LOOKED_AT, backlog.looked)


def is_worth_a_refit(admitted: int, before: int, is_needed: bool) -> bool:
    """Whether a round that admitted so many posts to the sample ends in a refit. Growth that was
    nearly all copies and floods does not."""
    return admitted > 0 and (is_needed or admitted >= before / 10)
