"""The counts that change exactly once for each batch."""
