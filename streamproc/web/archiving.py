"""The process beside `dashboard --kafka` that moves the labels topic into the archive."""

import logging
import threading

from streamproc.errors import StreamprocError
from streamproc.pipeline.archiving.topic import follow_topic
from streamproc.pipeline.child import serve_as_child
from streamproc.store.database import Database

if __name__ == "__main__":
    state, connect, topic, group, url, prefix = serve_as_child()
    try:
        follow_topic(state, connect(), topic, group, Database(url, prefix), threading.Event())
    except StreamprocError as error:
        logging.getLogger("streamproc.archive").error("%s", error)
