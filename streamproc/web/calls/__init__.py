"""The JSON API. Each call is a struct, whose fields are its query parameters or its JSON body."""

from streamproc.web.calls.analysing import Compare, Why
from streamproc.web.calls.auditing import Audit, Draw, Watched
from streamproc.web.calls.correcting import (
    Answers,
    Correct,
    History,
    Quality,
    Questions,
    Terms,
    Undo,
)
from streamproc.web.calls.posts import Counts, Explain, Held, Label, Posts, Search
from streamproc.web.calls.relabelling import Relabel
from streamproc.web.calls.viewing import Entities, Feeds, Graph, Overview, Profile, Term

GETS = (
    Overview, Term, Graph, Feeds, Entities, Profile, Posts, Search, Counts, Compare, Why,
    Questions, Quality, Watched, Answers, History,
)  # fmt: skip
POSTS = (Held, Label, Explain, Correct, Undo, Terms, Relabel, Draw, Audit)
