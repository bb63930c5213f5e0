"""The call that publishes new labels for past posts."""

from typing import ClassVar

from streamproc.archive import inbox
from streamproc.errors import StreamprocError
from streamproc.posts.times import parse_time
from streamproc.web.calls.call import Call, Process
from streamproc.web.live import Live


class Relabel(Call):
    """It answers when all is published, which can take minutes."""

    process: ClassVar[Process] = "relabelling"

    term: str
    since: str | None = None

    def answer(self, live: Live) -> object:
        from confluent_kafka import KafkaException

        from streamproc.pipeline.relabelling import relabel

        terms, since = [live.senses.model(self.term).term], self.since and parse_time(self.since)
        source, archive = live.source, live.past.archive
        if source.connect:
            try:
                return {"labels": sum(relabel(live.database, source.connect(), terms, since))}
            except KafkaException as error:
                raise StreamprocError(f"Kafka stopped it: {error.args[0].str()}") from error
        if not (source.is_embedded() and source.state and archive):
            raise StreamprocError("This server cannot relabel: use `streamproc relabel`.")
        labels = sum(relabel(live.database, source.state, terms, since))
        inbox.take_in(source.state, archive)  # no run may be there to do it
        return {"labels": labels}
