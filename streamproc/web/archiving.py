"""The process beside the dashboard that relabels its archive, and on Kafka fills it."""

import logging
import threading

from streamproc.errors import StreamprocError
from streamproc.pipeline.archiving.follower import follow_embedded
from streamproc.pipeline.archiving.topic import follow_topic
from streamproc.pipeline.child import serve_as_child
from streamproc.store.database import Database

if __name__ == "__main__":
    state, kafka, url, prefix = serve_as_child()
    try:
        if kafka:
            connect, topic, group = kafka
            follow_topic(state, connect(), topic, group, Database(url, prefix), threading.Event())
        else:
            follow_embedded(state, Database(url, prefix))
    except StreamprocError as error:
        logging.getLogger("streamproc.archive").error("%s", error)
