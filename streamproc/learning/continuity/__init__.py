"""Keeps topics and senses the same from one model to the next."""
