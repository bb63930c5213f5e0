"""Which model each term is at, for commands that should not have to load what a model needs."""

from streamproc.store.database import Database


def model_versions(database: Database) -> dict[str, int]:
    """Of every term that has a model, removed terms too."""
    return database.numbers(database.key("versions"))
