"""Which column of a table, or key of an object, holds each part of a post."""
