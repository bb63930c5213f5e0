"""From a batch of posts to its labels, counts and routes."""
