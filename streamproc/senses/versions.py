"""Which of a term's earlier models are kept, for rolling back and for undoing."""

from collections.abc import Iterable

from streamproc.senses.model import Model

_MOST_VERSIONS = 8
_FITS_FOR_UNDO = 10


def worth_keeping(versions: Iterable[int], current: int) -> list[int]:
    """The last few versions, and ever fewer further back: refits are frequent, room is not."""

    def lifetime(version: int) -> int:
        span = 1
        while version and version % (span * 4) == 0:
            span *= 4
        return max(3, 4 * span)

    alive = sorted(each for each in versions if current - each < lifetime(each))
    # Of versions with the same lifetime, the oldest reaches furthest.
    oldest = {lifetime(each): each for each in reversed(alive)}
    return sorted({*oldest.values(), *alive[-3:]})[-_MOST_VERSIONS:]


def versions_to_keep(versions: Iterable[int], model: Model) -> set[int]:
    """With `model` published: those worth keeping, and those that undoing would go back to."""
    standing = [entry for entry in model.corrections.history if not entry.undone]
    refitted = [entry.model for entry in standing if entry.fits]
    return {
        *worth_keeping([*versions, model.version], model.version),
        *refitted[-_FITS_FOR_UNDO:],
        *(entry.model for entry in standing[-1:]),
    }
