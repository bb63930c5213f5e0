"""The archive's posts as an audit's pool. Their labels are the archived ones."""

from msgspec.structs import replace

from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.audit.auditor import Auditor
from streamproc.audit.pool import MOST_POOLED, Pool, Side, Taught
from streamproc.posts.record import Post
from streamproc.senses.labelling.label import Label


def archived_pool(archive: Archive, query: Query, auditor: Auditor) -> Pool:
    """`query` gives the term and the period."""
    taught, sides, left_out, versions = Taught(auditor.model), [], 0, set[int]()
    own = (auditor.sense,)
    for side in replace(query, senses=own), replace(query, without_senses=own):
        total, labels = archive.draw(side, MOST_POOLED, auditor.seed)
        posts = [post for post in map(_post_of, labels) if post not in taught]
        sides.append(Side(total - len(labels) + len(posts), posts))
        left_out += len(labels) - len(posts)
        versions.update(label.model for label in labels if label.model)
    dated = replace(query, since=query.since or "1970-01-02")
    ends = [archive.posts(replace(dated, order=x), limit=1).labels for x in ("oldest", "newest")]
    since, until = (labels[0].time if labels else None for labels in ends)
    versions = versions or {auditor.model.version}
    return Pool(sides[0], sides[1], left_out, since, until, (min(versions), max(versions)))


def _post_of(label: Label) -> Post:
    parts = label.id, label.text, label.author, label.time, label.lang, label.url
    return Post(*parts, author_id=label.author_id, attached=label.attached)
