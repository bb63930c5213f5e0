"""The steps from format 2, which release 0.2.0 wrote, to format 3."""

from functools import partial

from msgspec.structs import replace

from streamproc.senses.events import with_merges
from streamproc.senses.labelling.matches import spellings
from streamproc.senses.model import Model
from streamproc.store.database import Database
from streamproc.store.ledger.editions import Editions
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.models.repository import RedisRepository
from streamproc.store.setup import read_setup, save_setup


def upgrade_models(database: Database) -> None:
    """Merges were in a hash and among the events, and no model said when it was corrected."""
    repository = RedisRepository(database)

    def upgraded(model: Model, heirs: dict[str, str]) -> Model:
        model = replace(model, merged=heirs | model.merged)
        return with_correction_noted(with_merges(model, repository.history(model.term)))

    for term in database.numbers(database.key("versions")):
        found = database.redis.hgetall(key := database.key_of("heirs", term))
        heirs = {sense.decode(): heir.decode() for sense, heir in found.items()}
        repository.overwrite(term, partial(upgraded, heirs=heirs))
        # The changelog is to get the upgraded model, although its version is the same.
        database.redis.pipeline().hincrby(database.key("answered-changes"), term).delete(
            key
        ).execute()


def with_correction_noted(model: Model) -> Model:
    if model.corrections.history and not model.corrected_in:
        return replace(model, corrected_in=model.version)
    return model


def upgrade_inputs(database: Database) -> None:
    """Nothing said which file was read, or since when a spelling had been looked for.

    A term that has any count is taken to have had all its past, so that no post counts twice.
    """
    repository, inputs = RedisRepository(database), list(Ledger(database).checkpoints())
    counted = database.numbers(database.key("posts"))
    editions = Editions(database)
    editions.begin(inputs, editions.of({x: spellings(repository.model(x)) for x in counted}))
    files = [name.removeprefix("input ") for name in inputs if name.startswith("input /")]
    if files and not (setup := read_setup(database)).kafka:
        save_setup(database, replace(setup, file=files[-1].partition("//")[0]))
