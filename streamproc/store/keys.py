"""The name of every Redis key. docs/reference/redis.md says what each holds."""

from typing import Literal

SharedKey = Literal[
    "format", "settings", "terms", "configured", "versions", "revision", "verified", "reserved",
    "totals", "posts", "marks", "outbox", "deleted", "waiting", "reviewed", "reviewed-at", "wake",
    "fitted-at", "learning", "workers", "autocomplete", "profiles", "entities", "pending",
    "announcing", "recounting", "migrating", "setups", "failed-routes", "answered-changes",
    "rises", "index-log", "looked", "sample-notes", "sampling", "remembered",
    "dead-letter-reasons", "stamp", "skipped-ids", "output", "watched", "editions", "taken-up",
    "pasts", "pasts-open", "passed-over-index", "restored-at", "set-aside",
]  # fmt: skip
# These have a key for each term, or for each batch.
KeyFamily = Literal[
    "senses", "timeline", "words", "pairs", "since", "models", "history", "sample", "admitted",
    "arrivals", "lease", "staged", "ages", "changelog", "index", "weights", "phrases", "names",
    "named", "heirs", "remembered", "answered", "teacher", "asked", "teaching", "relabel",
    "audits", "past", "passed-over", "passed-over-posts",
]  # fmt: skip
