"""Posts from a file or a live feed, and labels to files."""
