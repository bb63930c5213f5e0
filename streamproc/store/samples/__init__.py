"""The samples of a live system, and the posts on their way to them."""
