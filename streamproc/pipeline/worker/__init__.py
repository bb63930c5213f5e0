"""What a worker does with each batch of posts."""
