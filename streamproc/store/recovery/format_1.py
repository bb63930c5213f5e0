"""The steps from format 1, which release 0.1.0 wrote, to format 2."""

from streamproc.learning.transfer import join_spellings
from streamproc.posts.record import Deletion
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models.repository import RedisRepository


def upgrade_deletions(database: Database) -> None:
    """Format 1 kept the deleted ids in a sorted set."""
    old = database.key("deleted")
    deletions = [Deletion(each.decode()) for each in database.redis.zrange(old, 0, -1)]
    Ledger(database).remember([RememberedPosts(database).addition(deletions)])
    database.redis.delete(old)


def upgrade_terms(database: Database) -> None:
    """Format 1 had answered posts only in the sample, and a term for each spelling."""
    repository = RedisRepository(database)
    for term in repository.tracked():
        repository.overwrite(term, lambda model: model if model.corrections.answers() else None)
    join_spellings(_Migrating(database))


class _Migrating(RedisRepository):
    def _refuse_unchecked_ids(self) -> None:
        """No worker can check them before the migration is over."""
