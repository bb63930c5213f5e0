"""The process that moves an embedded run's labels into its archive."""

from streamproc.pipeline.archiving.follower import follow_embedded
from streamproc.pipeline.child import serve_as_child
from streamproc.store.database import Database

if __name__ == "__main__":
    state, url, prefix = serve_as_child()
    follow_embedded(state, Database(url, prefix))
