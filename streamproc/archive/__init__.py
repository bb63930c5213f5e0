"""The labelled posts, kept to search, count and export."""
