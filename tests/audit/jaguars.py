"""Posts about "jaguar", with a truth that the model cannot get wholly right."""

from msgspec.structs import replace

from tests.learning.made_up import mixed

POSTS = [
    replace(post, time=f"2026-05-{at // 20 + 1:02}T12:00:00Z")
    for at, post in enumerate(mixed(car=220, cat=120, team=60))
]


def is_car(post_id):
    return post_id.startswith("car") != post_id.endswith("7")


class Judge:
    def __init__(self):
        self.asked, self.meanings = [], None

    def __call__(self, term, meanings, posts):
        self.asked, self.meanings = [*self.asked, *posts], meanings
        return ["car" if is_car(post.id) else "other" for post in posts]


def truth(senses, posts=POSTS):
    """Precision, recall and share."""
    feed = {label.id for label in senses.label(posts) if label.name == "car"}
    wanted = {post.id for post in posts if is_car(post.id)}
    return (
        len(feed & wanted) / len(feed),
        len(feed & wanted) / len(wanted),
        len(wanted) / len(posts),
    )
