"""The calls that show the terms, their senses and the entities."""

import re
from typing import Annotated

from msgspec import Meta

from streamproc.store.models.routes import failed_routes
from streamproc.store.past.requests import keeps_past, past_progress
from streamproc.web.calls.call import Call, PeriodCall
from streamproc.web.calls.replies import Reply
from streamproc.web.live import Live

_LONGEST_FILE_NAME = 60


class Overview(PeriodCall):
    search: str = ""
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=0, le=100)] = 12

    def answer(self, live: Live) -> object:
        view = live.views.overview(self.search, self.offset, self.limit, self.period())
        return view | {
            "can_relabel": live.source.can_relabel(),
            "keeps_past": keeps_past(live.database),
            "past": {
                term: progress
                for term, progress in past_progress(live.database).items()
                if progress.state != "done"
            },
            "failed_routes": failed_routes(live.database),
        }


class Term(PeriodCall):
    term: str

    def answer(self, live: Live) -> object:
        return live.views.term(self.term, self.period())


class Graph(Call):
    term: str

    def answer(self, live: Live) -> object:
        return live.views.graph(self.term)


class Feeds(Call):
    def answer(self, live: Live) -> object:
        return live.views.feeds()


class Entities(Call):
    def answer(self, live: Live) -> object:
        return live.entities()


class Profile(Call):
    of: str

    def answer(self, live: Live) -> object:
        return live.profile(self.of)


class FileName(Call):
    """What a download of these posts is called, without its suffix."""

    term: str
    sense: str | None = None

    def answer(self, live: Live) -> Reply:
        model = live.senses.model(self.term)
        names, sense = {each.id: each.name for each in model.senses}, model.heir(self.sense or "")
        words = re.findall(r"[^\s,./\\:*?\"<>|]+", f"{model.term} {names.get(sense, sense)}")
        return Reply(200, "-".join(words)[:_LONGEST_FILE_NAME].encode())
