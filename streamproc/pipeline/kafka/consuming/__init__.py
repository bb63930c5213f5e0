"""A worker's part in a consumer group: fetching batches, and committing their results."""
