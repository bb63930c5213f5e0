"""Puts pinned and excluded phrases into the record and takes them out, any number in one pass."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.senses.corrections.record import Phrase
from streamproc.senses.corrections.senses import changed, with_declared
from streamproc.senses.model import Model
from streamproc.text.terms import check_phrase, term_key

Field = Literal["pins", "excludes"]


def with_phrases(model: Model, field: Field, phrases: Iterable[tuple[str, Phrase, bool]]) -> Model:
    """Each phrase comes with its sense, and whether to remove it. A pin has only one sense."""
    ids: dict[str, str] = {}
    tables = {
        sense.id: {_key(phrase): phrase for phrase in getattr(sense, field)}
        for sense in model.corrections.senses
    }
    for sense, phrase, remove in phrases:
        check_phrase(phrase.text)
        if sense not in ids:
            model, ids[sense] = with_declared(model, sense)
        own, key = tables.setdefault(ids[sense], {}), _key(phrase)
        # The same text with the other choice of `match_case` is replaced, or removed, too.
        twin = replace(phrase, match_case=not phrase.match_case)
        found = [own.pop(key, None), own.get(_key(twin)) == twin and own.pop(_key(twin))]
        if remove and not any(found):
            raise StreamprocError(f"{sense} has no phrase {phrase.text!r} to remove.")
        if not remove:
            for table in tables.values() if field == "pins" else ():
                table.pop(key, None)
            own[key] = phrase
    senses = [replace(s, **{field: [*tables[s.id].values()]}) for s in model.corrections.senses]
    return changed(model, senses=senses)


def _key(phrase: Phrase) -> Phrase:
    """Equal for phrases that match the same posts."""
    return phrase if phrase.match_case else Phrase(term_key(phrase.text))
