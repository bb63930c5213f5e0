"""Finds, declares and stores the corrected senses that edits speak of."""

import re
import unicodedata
from typing import Any

from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.senses.corrections.applying import claim_on, correct
from streamproc.senses.corrections.record import By, SenseCorrections
from streamproc.senses.model import Model, Topic
from streamproc.senses.summary import UNSURE

LONGEST_NAME = 100
MOST_DECLARED_SENSES = 100


def find_sense(model: Model, sense: str) -> str:
    """The id of the sense that a user has given this name, or else today's id for `sense`."""
    found = named(model, sense)
    return (found and found.id) or model.heir(sense)


def named(model: Model, name: str) -> SenseCorrections | None:
    key, senses = name_key(name), model.corrections.senses
    return next((sense for sense in senses if sense.name and name_key(sense.name) == key), None)


def name_key(name: str) -> str:
    """Equal for names that a reader would take for the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def existing(model: Model, sense: str) -> SenseCorrections:
    """The corrections of the sense with this id or name. Raises if there is no such sense.

    An id that was merged away stands for its heir, and a found name serves if one sense has it.
    """
    its_id, key = find_sense(model, sense), name_key(sense)
    found = [each.id for each in model.senses if each.id == its_id]
    found = found or [each.id for each in model.senses if name_key(each.name) == key]
    if len(found) == 1:
        said = (each for each in model.corrections.senses if each.id == found[0])
        return next(said, SenseCorrections(id=found[0]))
    if found:
        raise StreamprocError(f"{sense!r} is the name of {' and '.join(found)}: give an id.")
    known = ", ".join(each.name if each.named else each.id for each in model.senses) or "none yet"
    raise StreamprocError(f"{model.term} has no sense {sense!r}. It has: {known}.")


def declared(model: Model, sense: str, by: By = "user") -> SenseCorrections:
    """As `existing`, but a new name gives a new sense, which has no id yet."""
    if is_id(model, sense) or named(model, sense):
        return existing(model, sense)
    if len(model.senses) >= MOST_DECLARED_SENSES:
        raise StreamprocError(f"{model.term} cannot have more than {MOST_DECLARED_SENSES} senses.")
    return SenseCorrections(name=checked_name(model, sense), named_by=by)


def with_declared(model: Model, sense: str, by: By = "user") -> tuple[Model, str]:
    """The model with this sense in its record, and the sense's id."""
    model = correct(put(model, declared(model, sense, by)))
    return model, find_sense(model, sense)


def is_id(model: Model, sense: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(model.term)}-\d+", sense))


def checked_name(model: Model, name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or is_id(model, name) or name == UNSURE:
        raise StreamprocError(
            f"{name[:LONGEST_NAME]!r} cannot be a name: use 1 to {LONGEST_NAME} characters, "
            f"and neither a sense id nor {UNSURE!r}."
        )
    return name


def topics_of(model: Model, sense: SenseCorrections) -> list[Topic]:
    return [topic for topic in model.topics if topic.sense == sense.id]


def is_users(model: Model, sense: SenseCorrections) -> bool:
    """Whether the user, and not only the teacher, has said anything of the sense."""
    return bool(
        (sense.named_by == "user" and (sense.name or sense.topics))
        or (sense.described_by == "user" and sense.description)
        or any((sense.pins, sense.excludes, sense.aliases, sense.route))
        or set(sense.answers).difference(model.corrections.teacher_answers)
    )


def claim(model: Model, sense: SenseCorrections, topics: list[Topic]) -> Model:
    """Stores the sense, and gives it these topics, whoever had claimed them."""
    ids = {topic.id for topic in topics}

    def released(each: SenseCorrections) -> SenseCorrections:
        return replace(each, topics=[held for held in each.topics if held.id not in ids])

    model = changed(model, senses=[released(each) for each in model.corrections.senses])
    return put(model, replace(sense, topics=[*released(sense).topics, *map(claim_on, topics)]))


def put(model: Model, sense: SenseCorrections) -> Model:
    senses = {each.id: each for each in model.corrections.senses} | {sense.id: sense}
    return changed(model, senses=list(senses.values()))


def changed(model: Model, **fields: Any) -> Model:
    """The model with these fields of its corrections replaced."""
    return replace(model, corrections=replace(model.corrections, **fields))
