"""The labelled posts, kept in SQLite to search, count and export. `Archive` is the way in."""
