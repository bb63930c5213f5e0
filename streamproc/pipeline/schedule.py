"""When a term is learnt again, and when a worker waits for that."""

from streamproc.senses.settings import MIN_POSTS
from streamproc.store.candidates import Backlog

_FEWEST_NEW, _ENOUGH_NEW = 10, 200
_FEWEST_TO_WAIT_FOR = 100
_SMALLEST_BACKLOG = 1_000


def is_overdue(progress: Backlog) -> bool:
    """Whether the term could have a first model, or its posts have doubled since the last."""
    waiting, reviewed = progress.waiting, progress.reviewed
    if progress.has_model:
        return waiting >= max(_FEWEST_TO_WAIT_FOR, reviewed)
    # After a try on enough posts that were too much alike, it takes a quarter more.
    return waiting + reviewed >= MIN_POSTS and (reviewed < MIN_POSTS or waiting >= reviewed / 4)


def must_wait(progress: Backlog, own_posts: int, all_posts: int) -> bool:
    """Whether a batch waits for this term's next model.

    A backlog does, or it would outrun the learner. A live stream waits only for first models.
    """
    is_backlog = own_posts >= _FEWEST_TO_WAIT_FOR or all_posts >= _SMALLEST_BACKLOG
    return is_overdue(progress) and (is_backlog or not progress.has_model)


def is_due(progress: Backlog, now: float, refit_every: float) -> bool:
    """Whether the data has grown by a quarter or by 200 posts, or new posts have waited long."""
    grown = progress.waiting >= min(max(_FEWEST_NEW, progress.reviewed / 4), _ENOUGH_NEW)
    return grown or now - progress.reviewed_at >= refit_every
