"""The sense that a user is after, when they have not said which."""

from streamproc.senses.model import Model, Sense


def wanted_sense(model: Model) -> Sense | None:
    """The only sense that the user has described, if there is just one."""
    said = model.corrections.senses
    ids = [each.id for each in said if each.description and each.described_by == "user"]
    return next((sense for sense in model.senses if [sense.id] == ids), None)
