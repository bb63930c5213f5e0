"""Chooses the bounded sample of posts that a term is learnt from."""
