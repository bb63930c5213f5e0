"""From a sample of a term's posts to its next model, one algorithm a file."""
