from streamproc.store.models.post_index import index_posts

__all__ = ["index_posts"]
