"""Says in words what some edits did, with the names that the senses had at the time."""

from collections import Counter
from collections.abc import Sequence

from streamproc.senses.corrections import edits as kinds
from streamproc.senses.corrections.edits import Answer, Edit
from streamproc.senses.corrections.record import OTHER
from streamproc.senses.corrections.senses import find_sense, name_key
from streamproc.senses.model import Model

_LISTED = 3
_LONGEST_PART = 200


def summary_of(edits: Sequence[Edit], model: Model) -> str:
    """One line, which holds no post's text. `model` is the one that the edits were made to."""
    answers = [edit for edit in edits if isinstance(edit, Answer)]
    others = [edit for edit in edits if not isinstance(edit, Answer)]
    parts = [_words(edit, model) for edit in others[:_LISTED]]
    parts += [_answers(answers, model)] if answers else []
    line = "; ".join(part[:_LONGEST_PART] for part in parts)
    line += f"; and {len(others) - _LISTED} more" if len(others) > _LISTED else ""
    return line[:1].upper() + line[1:]


def _words(edit: Edit, model: Model) -> str:
    sense = _called(model, getattr(edit, "sense", None) or "")
    match edit:
        case kinds.Name(name=None):
            return f"cleared the name {sense}"
        case kinds.Name(name=str(name)):
            return f"gave {sense} the name {_quoted(name)}"
        case kinds.Describe(description=None):
            return f"removed the description of {sense}"
        case kinds.Describe(description=str(description)):
            return f"described {sense} as {_quoted(description)}"
        case kinds.Delete():
            return f"deleted {sense}"
        case kinds.Merge():
            parts = ", ".join(_called(model, each) for each in edit.senses)
            return f"merged {parts} with {_called(model, edit.into)}"
        case kinds.Move():
            topic = next(each for each in model.topics if each.id == edit.topic)
            about = _quoted(", ".join(topic.keywords[:_LISTED])) if topic.keywords else topic.id
            return f"moved the topic {about} from {_called(model, topic.sense)} to {sense}"
        case kinds.Pin():
            phrase = _quoted(edit.phrase) + " with these capitals" * edit.match_case
            if isinstance(edit, kinds.Exclude):
                return f"{'stopped excluding' if edit.remove else 'excluded'} {phrase} from {sense}"
            return (
                f"unpinned {phrase} from {sense}" if edit.remove else f"pinned {phrase} to {sense}"
            )
        case kinds.Alias():
            words = f"{'removed' if edit.remove else 'added'} the spelling {_quoted(edit.alias)}"
            return f"{words} for {sense}" if edit.sense else words
        case kinds.Mute():
            return f"{'unmuted' if edit.remove else 'muted'} {_quoted(edit.author)}"
        case kinds.Send(to=None):
            return f"ended the route of {sense}"
        case kinds.Send(to=str(to)):
            return f"routed {sense}{' and unsure posts' * edit.with_unsure} to {_quoted(to)}"
        case kinds.Freeze():
            return "froze the model" if edit.frozen else "unfroze the model"
        case kinds.DropTeacher():
            return "dropped what the teacher had said"
    return "imported corrections"


def _answers(answers: Sequence[Answer], model: Model) -> str:
    def said(answer: Answer) -> str:
        if answer.sense is None:
            return "taken back"
        is_other = name_key(answer.sense) == OTHER == name_key(find_sense(model, answer.sense))
        return "something else" if is_other else _called(model, answer.sense)

    if len(answers) > 1:
        given = Counter(map(said, answers)).most_common(_LISTED)
        return f"answered {len(answers):,} posts: " + ", ".join(f"{n:,} {s}" for s, n in given)
    if answers[0].sense is None:
        return "took back the answer for a post"
    return f"answered that a post means {said(answers[0])}"


def _called(model: Model, sense: str) -> str:
    """A name that the model lacks is that of a sense which the edits declare."""
    its_id = find_sense(model, sense)
    return _quoted(next((each.name for each in model.senses if each.id == its_id), sense))


def _quoted(text: str) -> str:
    return f'"{" ".join(text.split())}"'
